// Package e2e runs the real binary in tests.
package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	// binaryVariable names a gpu-exporter that is already built, with its library in ../lib.
	binaryVariable = "GPU_EXPORTER_BINARY"
	// libraryVariable names a build of libgpulog to test in place of the usual one, such as a build for gcov.
	libraryVariable = "GPU_EXPORTER_TEST_LIBRARY"
)

// Scratch is a folder that lasts for all of a package's tests. Main makes it.
var Scratch string

// Main is a package's TestMain. It keeps the developer's own settings away from the tests.
func Main(m *testing.M) {
	unsetVariables("OTEL_", "DCGM_", "GPULOG_", "TRACEPARENT")

	var err error
	Scratch, err = os.MkdirTemp("", "gpu-exporter-test-")
	if err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(Scratch) }()
	_ = os.Chmod(Scratch, 0o755) // for tests that run as another user

	m.Run()
}

func unsetVariables(prefixes ...string) {
	for _, setting := range os.Environ() {
		name, _, _ := strings.Cut(setting, "=")
		for _, prefix := range prefixes {
			if strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
}

var buildBinary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv(binaryVariable); path != "" {
		return path, nil
	}
	path := filepath.Join(Scratch, "gpu-exporter")
	build := exec.Command("go", "build", "-o", path, "./cmd/gpu-exporter")
	build.Dir = testkit.Path()
	build.Stderr = os.Stderr
	return path, build.Run()
})

// Binary returns the path of gpu-exporter, which it builds once.
func Binary(t testing.TB) string {
	t.Helper()
	return testkit.Must(buildBinary())(t)
}

// Library returns the path of the libgpulog under test: GPU_EXPORTER_TEST_LIBRARY, or else the binary's own.
func Library(t testing.TB) string {
	t.Helper()
	if path := os.Getenv(libraryVariable); path != "" {
		return path
	}
	if binary := os.Getenv(binaryVariable); binary != "" {
		return filepath.Join(filepath.Dir(binary), "..", "lib", library.Name)
	}
	return testkit.Must(library.Path())(t)
}

// Command returns a call of gpu-exporter. It injects Library, unless env sets GPULOG_LIBRARY.
func Command(t testing.TB, env []string, args ...string) *exec.Cmd {
	t.Helper()
	if path := os.Getenv(libraryVariable); path != "" {
		env = append([]string{"GPULOG_LIBRARY=" + path}, env...)
	}
	return testkit.Command(env, Binary(t), args...)
}
