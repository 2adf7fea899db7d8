// Package workload tests what runs inside a user's process, as far as that needs no GPU.
package workload

import (
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestMain(m *testing.M) { e2e.Main(m) }

// include is the compiler's flag for the public headers.
var include = "-I" + testkit.Path("gpulog", "include")

// compiler returns the command that builds a source of test/c against a library.
func compiler(t testing.TB, source, library, out string, flags ...string) *exec.Cmd {
	name := "cc"
	standard := "-std=gnu11"
	if filepath.Ext(source) == ".cpp" {
		name = "c++"
		standard = "-std=c++17"
	}
	usual := []string{
		standard, "-O1", "-g", "-Wall", "-Wextra", "-Werror", "-pthread", include, "-o", out,
		testkit.Path("test", "c", source),
	}
	return exec.Command(testkit.Program(t, name), slices.Concat(usual, testkit.LinkTo(library), flags)...)
}

var hostBuilt sync.Once

// host returns the path of a build of test/c/host.cpp.
func host(t testing.TB) string {
	path := filepath.Join(e2e.Scratch, "host")
	build := compiler(t, "host.cpp", e2e.Library(t), path)
	hostBuilt.Do(func() { testkit.Output(t, build) })
	return path
}

// runHost runs a scenario of host.cpp with no exporter around it, and returns all that it wrote.
func runHost(t *testing.T, scenario string, env ...string) string {
	t.Helper()
	return testkit.Output(t, testkit.Command(env, host(t), scenario))
}
