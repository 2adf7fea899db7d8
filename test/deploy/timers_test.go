//go:build cgo && linux

package deploy

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheSidecarsTimers(t *testing.T) {
	const policy = "--api-versions=admissionregistration.k8s.io/v1/MutatingAdmissionPolicy"
	byDefault := runTool(t, "helm", "template", chart, policy)
	testkit.Equal(t, "the default names a mode", strings.Contains(byDefault, "GPULOG_MODE"), false)

	exact := runTool(t, "helm", "template", chart, policy, "--set=sidecar.timers=exact")
	testkit.Contains(t, exact, `{"name":"GPULOG_MODE","value":"exact"}`)

	helm := testkit.Program(t, "helm")
	out, err := testkit.Command(nil, helm, "template", chart, "--set=sidecar.timers=sampled").CombinedOutput()
	testkit.Equal(t, "another value fails", err != nil, true)
	testkit.Contains(t, string(out), "timers", "light", "exact")
}
