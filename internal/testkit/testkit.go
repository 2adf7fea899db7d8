// Package testkit holds what tests in several packages need.
package testkit

import (
	"bytes"
	"flag"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite golden and generated files")

// Path returns a path in the repository.
func Path(parts ...string) string {
	if root := os.Getenv("GPU_EXPORTER_ROOT"); root != "" { // a test binary that was built elsewhere
		return filepath.Join(root, filepath.Join(parts...))
	}
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..", filepath.Join(parts...))
}

// Samples returns other people's files that match a pattern, or skips the test.
// GPU_EXPORTER_SAMPLES names their folder.
func Samples(t testing.TB, pattern string) []string {
	t.Helper()
	dir := os.Getenv("GPU_EXPORTER_SAMPLES")
	if dir == "" {
		dir = Path("..", "shared", "samples")
	}
	files, _ := filepath.Glob(filepath.Join(dir, pattern))
	if len(files) == 0 {
		t.Skipf("no sample matches %s", pattern)
	}
	return files
}

// Missing skips the test for want of something, or fails it in CI, where everything is installed.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("GPU_EXPORTER_CI") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing: .ci/tools installs it", what)
}

// Program returns the path of a program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Root skips a test that needs namespaces and other users, unless it may make them.
// Root in a container often may not.
func Root(t testing.TB) {
	t.Helper()
	if os.Geteuid() != 0 || exec.Command("unshare", "--mount", "--pid", "--fork", "true").Run() != nil {
		t.Skip("it needs root, and the right to make namespaces")
	}
}

// Must returns a function that gives v, or fails the test with err.
func Must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		Check(t, err)
		return v
	}
}

// Check fails the test if there is an error.
func Check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal reports a difference.
func Equal[T any](t testing.TB, what string, got, want T, options ...cmp.Option) {
	t.Helper()
	if diff := cmp.Diff(want, got, options...); diff != "" {
		t.Errorf("%s (-want +got):\n%.6000s", what, diff)
	}
}

// Contains reports each part that text lacks.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !bytes.Contains([]byte(text), []byte(part)) {
			t.Errorf("%q is not in:\n%.6000s", part, text)
		}
	}
}

// Golden compares got with a file in the repository, which -update rewrites.
func Golden(t testing.TB, path, got string) {
	t.Helper()
	if *update {
		Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		Check(t, os.WriteFile(path, []byte(got), 0o644))
	}
	Equal(t, path+" (run with -update if the change is meant)", got, string(Must(os.ReadFile(path))(t)))
}

// File writes a file in a temporary folder.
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

// Address returns a loopback address that was free a moment ago.
func Address(t testing.TB) string {
	t.Helper()
	l := Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { _ = l.Close() }()
	return l.Addr().String()
}

// Eventually waits for a condition, for up to a minute.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting for %s", what)
		}
	}
}

// Buffer is a bytes.Buffer for several goroutines.
type Buffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.b.String()
}

// Command returns a command with more variables in its environment.
func Command(env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

// Output runs a command that must succeed, and returns all that it wrote.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out[max(0, len(out)-6000):])
	}
	return string(out)
}

// Process is a command that runs beside a test.
type Process struct {
	*exec.Cmd
	Out  Buffer // standard output and error
	done chan struct{}
}

// Start starts a command, and kills it when the test ends.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Out
	}
	cmd.Stderr, cmd.WaitDelay = &p.Out, time.Second
	Check(t, cmd.Start())
	go func() { _ = cmd.Wait(); close(p.done) }()
	t.Cleanup(func() {
		if p.Stop(syscall.SIGKILL); t.Failed() {
			out := p.Out.String()
			t.Logf("%s wrote:\n%s", filepath.Base(cmd.Path), out[max(0, len(out)-3000):])
		}
	})
	return p
}

// Stop sends a signal, unless it is 0, and returns the exit code.
func (p *Process) Stop(signal syscall.Signal) int {
	_ = p.Process.Signal(signal)
	<-p.done
	return p.ProcessState.ExitCode()
}

// Await waits for the process to write some text.
func (p *Process) Await(t testing.TB, text string) {
	t.Helper()
	Eventually(t, text, func() bool {
		ended := false
		select {
		case <-p.done:
			ended = true
		default:
		}
		found := bytes.Contains([]byte(p.Out.String()), []byte(text))
		if ended && !found {
			t.Fatalf("%s ended without writing %q", p.Cmd, text)
		}
		return found
	})
}

// Near reports a number that is further from want than a share of it.
func Near(t testing.TB, what string, got, want, share float64) {
	t.Helper()
	if !(math.Abs(got-want) <= share*math.Abs(want)) {
		t.Errorf("%s is %g, want %g within %g%%", what, got, want, 100*share)
	}
}
