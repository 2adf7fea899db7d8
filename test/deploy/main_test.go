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

var (
	chart     = testkit.Path("helm", "gpu-exporter")
	rulesFile = chart + "/rules.yaml"
)

// tool returns the command for a program that .ci/tools installs.
func tool(t *testing.T, name string, args ...string) *exec.Cmd {
	return exec.Command(testkit.Program(t, name), args...)
}

// runTool runs such a program, which must succeed, and returns what it wrote.
func runTool(t *testing.T, name string, args ...string) string {
	t.Helper()
	return testkit.Output(t, tool(t, name, args...))
}
