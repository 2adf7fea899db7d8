package testkit

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// The kernel gives ports from 32,768 up to outgoing connections and to port 0, so those could be taken at any moment.
const (
	firstPort = 12000
	portCount = 20000
)

var (
	portOffset = rand.Int64N(portCount) // keeps test processes apart
	portsTried atomic.Int64
)

// Address returns a loopback address that was free a moment ago, and that no other test of this process has had.
func Address(t testing.TB) string {
	t.Helper()
	for range portCount {
		port := firstPort + (portOffset+portsTried.Add(1))%portCount
		listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
		if err == nil {
			Check(t, listener.Close())
			return listener.Addr().String()
		}
	}
	t.Fatal("no port is free")
	return ""
}

// LinkTo returns the compiler's flags that link a program to a shared library where it lies.
func LinkTo(library string) []string { return []string{library, "-Wl,-rpath," + filepath.Dir(library)} }

// Buffer is a bytes.Buffer that several goroutines may use.
type Buffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

// Write implements io.Writer.
func (b *Buffer) Write(p []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(p)
}

// String returns all that has been written.
func (b *Buffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}

// Command returns a command that has this process's environment and env. Of two settings of a variable, the later wins.
func Command(env []string, name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Env = append(os.Environ(), env...)
	return cmd
}

// Output runs a command that must succeed, and returns its standard output and error together.
func Output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, Tail(string(out), reportBytes))
	}
	return string(out)
}

// Process is a command that runs beside a test.
type Process struct {
	*exec.Cmd
	Out  Buffer        // standard error, and standard output unless the command has its own
	done chan struct{} // closed once the process has ended and Out is complete
}

// Start starts a command. When the test ends it kills the process, and shows its output if the test failed.
func Start(t testing.TB, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{Cmd: cmd, done: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = &p.Out
	}
	cmd.Stderr = &p.Out
	cmd.WaitDelay = time.Second // a child of the process may keep the pipes open
	Check(t, cmd.Start())

	go func() {
		_ = cmd.Wait()
		close(p.done)
	}()
	t.Cleanup(func() {
		p.Stop(syscall.SIGKILL)
		if t.Failed() {
			t.Logf("%s wrote:\n%s", filepath.Base(cmd.Path), Tail(p.Out.String(), reportBytes/2))
		}
	})
	return p
}

// Stop sends a signal, waits for the process to end, and returns its exit code. Signal 0 only waits.
func (p *Process) Stop(signal syscall.Signal) int {
	_ = p.Process.Signal(signal)
	<-p.done
	return p.ProcessState.ExitCode()
}

// Await waits for the process to write some text, and ends the test if the process ends without it.
func (p *Process) Await(t testing.TB, text string) {
	t.Helper()
	Eventually(t, text, func() bool {
		ended := p.ended() // before reading Out, so that nothing can be written in between
		found := strings.Contains(p.Out.String(), text)
		if ended && !found {
			t.Fatalf("%s ended without writing %q", p.Cmd, text)
		}
		return found
	})
}

func (p *Process) ended() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}
