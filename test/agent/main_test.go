// Package agent tests the parts of libgpulog one by one: its structure, its pure functions, its locks and
// hooks, OpenCL, and the logic that it shares with Go. test/fake tests it whole.
package agent

import (
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

var (
	agentFolder   = testkit.Path("gpulog", "agent")
	publicHeaders = "-I" + testkit.Path("gpulog", "include")
)

func source(name string) string { return testkit.Path("test", "agent", "testdata", name) }

// compile builds a source of testdata into a new folder, and returns the path of the result.
func compile(t *testing.T, name, output string, flags ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), output)
	usual := []string{"-std=gnu11", "-O1", "-g", "-Wall", "-Werror", "-pthread", publicHeaders, "-o", path, source(name)}
	testkit.Output(t, exec.Command("cc", slices.Concat(usual, flags)...))
	return path
}

// The library hides its inner functions, so testdata/units is built into a copy of it, main and all.
var unitsProgram = sync.OnceValues(func() (string, error) {
	sources, err := filepath.Glob(source("units/*.c"))
	if err != nil {
		return "", err
	}
	copyPath := filepath.Join(e2e.Scratch, "units", library.Name)
	if err := library.Build(copyPath, append(sources, "-DGL_CHECK_LOCKS", "-Wall", "-Werror")...); err != nil {
		return "", err
	}
	program := filepath.Join(e2e.Scratch, "units", "units")
	return program, exec.Command("cc", append(testkit.LinkTo(copyPath), "-o", program)...).Run()
})

// unit returns the command that runs one function of testdata/units.
func unit(t *testing.T, env []string, name string, args ...string) *exec.Cmd {
	t.Helper()
	return testkit.Command(env, testkit.Must(unitsProgram())(t), append([]string{name}, args...)...)
}
