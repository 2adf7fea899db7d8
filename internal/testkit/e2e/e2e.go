// Package e2e runs the real binary in tests.
package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/library"
	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// Scratch is a folder that lasts for all of a package's tests. Main makes it.
var Scratch string

// Main is a package's TestMain. It keeps the developer's own settings away from the tests.
func Main(m *testing.M) {
	for _, pair := range os.Environ() {
		name, _, _ := strings.Cut(pair, "=")
		for _, prefix := range []string{"OTEL_", "DCGM_", "GPULOG_", "TRACEPARENT"} {
			if strings.HasPrefix(name, prefix) {
				_ = os.Unsetenv(name)
			}
		}
	}
	var err error
	if Scratch, err = os.MkdirTemp("", "gpu-exporter-test-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(Scratch) }()
	_ = os.Chmod(Scratch, 0o755) // for tests that run as another user
	m.Run()
}

var binary = sync.OnceValues(func() (string, error) {
	if path := os.Getenv("GPU_EXPORTER_BINARY"); path != "" {
		return path, nil
	}
	path := filepath.Join(Scratch, "gpu-exporter")
	build := exec.Command("go", "build", "-o", path, "./cmd/gpu-exporter")
	build.Dir, build.Stderr = testkit.Path(), os.Stderr
	return path, build.Run()
})

// Binary returns the path of gpu-exporter, which it builds once.
func Binary(t testing.TB) string { return testkit.Must(binary())(t) }

// testLibraryVariable names a build of libgpulog to test in place of the usual one, such as a build for gcov.
const testLibraryVariable = "GPU_EXPORTER_TEST_LIBRARY"

// Library returns the path of the libgpulog under test: GPU_EXPORTER_TEST_LIBRARY, or else the binary's own.
func Library(t testing.TB) string {
	if path := os.Getenv(testLibraryVariable); path != "" {
		return path
	}
	if path := os.Getenv("GPU_EXPORTER_BINARY"); path != "" {
		return filepath.Join(path, "..", "..", "lib", library.Name)
	}
	return testkit.Must(library.Path())(t)
}

// Command returns a call of gpu-exporter. It injects Library, unless env sets GPULOG_LIBRARY.
func Command(t testing.TB, env []string, args ...string) *exec.Cmd {
	if path := os.Getenv(testLibraryVariable); path != "" {
		env = append([]string{"GPULOG_LIBRARY=" + path}, env...)
	}
	return testkit.Command(env, Binary(t), args...)
}

// Exporter is a running gpu-exporter.
type Exporter struct {
	*testkit.Process
	Address, Dir string
}

// Start runs a command that serves on a free loopback port, and waits until it answers.
func Start(t testing.TB, env []string, command string, args ...string) *Exporter {
	t.Helper()
	e := &Exporter{Address: testkit.Address(t)}
	e.Process = testkit.Start(t, Command(t, env, append([]string{command, "--web.listen-address", e.Address}, args...)...))
	e.AwaitReady(t)
	return e
}

// AwaitReady waits for a scrape to succeed.
func (e *Exporter) AwaitReady(t testing.TB) {
	t.Helper()
	testkit.Eventually(t, "the exporter to serve", func() bool {
		_, err := server.Scrape(context.Background(), e.URL())
		return err == nil
	})
}

// Serve runs `serve` on a folder of its own, without devices.
func Serve(t testing.TB, env []string, args ...string) *Exporter {
	t.Helper()
	dir := testkit.MemoryDir(t)
	e := Start(t, env, "serve", append([]string{"--no-device", "--dir", dir}, args...)...)
	e.Dir = dir
	return e
}

// URL returns that of the metrics.
func (e *Exporter) URL() string { return "http://" + e.Address + "/metrics" }

// Scrape returns the metrics.
func (e *Exporter) Scrape(t testing.TB) view.Totals {
	t.Helper()
	return view.NewTotals(testkit.Must(server.Scrape(context.Background(), e.URL()))(t))
}

// AwaitSum waits until the series of a family add up to want.
func (e *Exporter) AwaitSum(t testing.TB, family string, want float64) {
	t.Helper()
	var got float64
	defer func() {
		if t.Failed() {
			t.Logf("%s is %g, want %g", family, got, want)
		}
	}()
	testkit.Eventually(t, family, func() bool { got = e.Scrape(t).By(family)[""]; return got == want })
}

// Read returns all that a file holds, with the results of the built-in analyses.
func Read(t testing.TB, path string) *testkit.Records {
	t.Helper()
	records := &testkit.Records{}
	testkit.Check(t, new(files.Reader).Read(path, tracegen.NewRunner(records, tracegen.Builtin()...)))
	return records
}

// Result is what a command under `run` left.
type Result struct {
	*testkit.Records
	Stdout, Stderr, Path string
	Code                 int
}

// Try runs a command under `run`. Flags for that come before "--".
func Try(t testing.TB, env []string, args ...string) Result {
	t.Helper()
	r := Result{Path: filepath.Join(t.TempDir(), "run"+gpulog.Extension)}
	var stdout, stderr strings.Builder
	cmd := Command(t, env, append([]string{"run", "--no-device", "--web.listen-address=127.0.0.1:0", "--record", r.Path}, args...)...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	_ = cmd.Run()
	r.Stdout, r.Stderr, r.Code, r.Records = stdout.String(), stderr.String(), cmd.ProcessState.ExitCode(), Read(t, r.Path)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("%s wrote:\n%.1500s\n%s", args, r.Stdout, r.Stderr[max(0, len(r.Stderr)-2500):])
		}
	})
	return r
}

// Run is Try for a command that must succeed.
func Run(t testing.TB, env []string, args ...string) Result {
	t.Helper()
	r := Try(t, env, args...)
	if r.Code != 0 {
		t.Fatalf("exit code %d", r.Code)
	}
	return r
}
