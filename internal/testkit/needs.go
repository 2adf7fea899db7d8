package testkit

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// InCI reports whether the tests run under .ci/run, where every tool is installed and no test may skip for want of one.
func InCI() bool { return os.Getenv("GPU_EXPORTER_CI") != "" }

// Missing skips the test for want of something that .ci/tools installs, or fails it in CI.
func Missing(t testing.TB, what string) {
	t.Helper()
	if InCI() {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing: .ci/tools installs it", what)
}

// Program returns the path of a program that the test needs.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Root is for a test that makes namespaces or runs as other users. Without that right, which root in a container often
// lacks, it skips the test, or fails it in CI. Call it first, so that no test is skipped halfway.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() == 0 && mayMakeNamespaces() {
		return
	}
	const reason = "the test needs root, and the right to make namespaces"
	if InCI() {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

func mayMakeNamespaces() bool {
	return exec.Command("unshare", "--mount", "--pid", "--fork", "true").Run() == nil
}

// Samples returns the files that match a pattern in the folder GPU_EXPORTER_SAMPLES. They are other people's files,
// which the repository cannot hold, so a test that reads them is optional: it skips, in CI too, unless that variable is
// set. If it is set and nothing matches, the test fails. Call it first, in a test or subtest that checks nothing else.
func Samples(t testing.TB, pattern string) []string {
	t.Helper()
	dir := os.Getenv("GPU_EXPORTER_SAMPLES")
	if dir == "" {
		t.Skipf("optional: set GPU_EXPORTER_SAMPLES to a folder with %s", pattern)
	}
	files := Must(filepath.Glob(filepath.Join(dir, pattern)))(t)
	if len(files) == 0 {
		t.Fatalf("GPU_EXPORTER_SAMPLES is %s, but nothing there matches %s", dir, pattern)
	}
	return files
}
