package ptx

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// runCUDATool runs a program from the toolkit of a major version of CUDA.
func runCUDATool(t *testing.T, version, name string, args ...string) {
	t.Helper()
	home := os.Getenv("CUDA" + version + "_HOME")
	program := testkit.Program(t, filepath.Join(home, "bin", name))
	testkit.Output(t, testkit.Command(nil, program, args...))
}

// compile returns the PTX of a CUDA file. It uses CUDA 12, the last version that knows sm_70.
func compile(t *testing.T, path string, flags ...string) string {
	t.Helper()
	out := filepath.Join(t.TempDir(), "out.ptx")
	args := []string{"-std=c++17", "-ptx", "-I", testkit.Path("gpulog", "include"), path, "-o", out}
	runCUDATool(t, "12", "nvcc", append(args, flags...)...)
	return testkit.ReadFile(t, out)
}

// assemble fails the test if ptxas rejects the source.
func assemble(t *testing.T, version, source string, flags ...string) {
	t.Helper()
	args := []string{testkit.File(t, "in.ptx", source), "-o", os.DevNull}
	runCUDATool(t, version, "ptxas", append(args, flags...)...)
}
