package testkit

import (
	"flag"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite golden and generated files")

// Path returns a path in the repository. A test binary that was built on another machine finds the repository through
// GPU_EXPORTER_ROOT.
func Path(parts ...string) string {
	root := os.Getenv("GPU_EXPORTER_ROOT")
	if root == "" {
		_, thisFile, _, _ := runtime.Caller(0)
		root = filepath.Join(filepath.Dir(thisFile), "..", "..")
	}
	return filepath.Join(root, filepath.Join(parts...))
}

// ReadFile returns a file's text.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	return string(Must(os.ReadFile(path))(t))
}

// Golden compares got with a file in the repository, which -update rewrites.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if *update {
		Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Check(t, os.WriteFile(path, []byte(got), 0o644))
	}
	Equal(t, path+" (run with -update if the change is meant)", got, ReadFile(t, path))
}

// File writes a file in a temporary folder, and returns its path.
func File(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	Check(t, os.WriteFile(path, []byte(content), 0o644))
	return path
}

// MemoryDir returns a temporary folder on a tmpfs.
func MemoryDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("/dev/shm", "gpulog-test-")
	if err != nil {
		Missing(t, "/dev/shm")
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// Vectors returns the test vectors of docs/format.md. Each line of input is "position kind words body...", and the
// same line of want is that frame's checksum and header. All numbers are in hex.
func Vectors(t testing.TB) (input, want string) {
	t.Helper()
	for line := range strings.Lines(ReadFile(t, Path("testdata", "vectors.txt"))) {
		frame, sealed, isVector := strings.Cut(line, " => ")
		if !isVector || strings.HasPrefix(line, "#") {
			continue
		}
		input += frame + "\n"
		want += sealed
	}
	return input, want
}
