//go:build cgo && linux

// Package deploy tests the chart, the manifests, the dashboards, the rules and the packages with the
// real programs that use them.
package deploy

import (
	"os/exec"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

var chart = testkit.Path("helm", "gpu-exporter")

// tool returns the command for a program that .ci/tools installs.
func tool(t *testing.T, name string, args ...string) *exec.Cmd {
	return exec.Command(testkit.Program(t, name), args...)
}
