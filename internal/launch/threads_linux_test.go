//go:build cgo

package launch

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// startScript returns the process id and the stat file of a shell whose input stays open.
func startScript(t *testing.T, args ...string) (pid int, statFile string) {
	cmd := testkit.Command(nil, "sh", append([]string{"-c"}, args...)...)
	testkit.Must(cmd.StdinPipe())(t)
	pid = testkit.Start(t, cmd).Process.Pid
	return pid, fmt.Sprintf("/proc/%d/stat", pid)
}

func TestAThreadIsAwaitedUntilItSleeps(t *testing.T) {
	const script = `i=0; while [ $i -lt 20000 ]; do i=$((i + 1)); done; echo posted >"$0"; read -r line`
	result := filepath.Join(t.TempDir(), "result")
	_, statFile := startScript(t, script, result)

	awaitSleep([]string{statFile, "/proc/0/stat"}, time.Hour)
	testkit.Equal(t, "what it did first", testkit.ReadFile(t, result), "posted\n")
}

func TestAThreadThatNeverSleepsIsGivenUp(t *testing.T) {
	pid, statFile := startScript(t, "while :; do :; done")
	awaitSleep([]string{statFile}, time.Millisecond)
	testkit.Equal(t, "has ended", hasEnded(pid), false)
}

func TestAThreadDoesNotWaitForItself(t *testing.T) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	others := otherThreads()
	own := fmt.Sprintf("/proc/self/task/%d/stat", syscall.Gettid())
	testkit.Equal(t, "has others", len(others) > 0, true)
	testkit.Equal(t, "has its own", slices.Contains(others, own), false)
}
