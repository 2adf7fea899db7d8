package fake

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// sharedGPU is a fake GPU whose XIDs every job on it gets, since their NVMLs read one script.
type sharedGPU struct{ script string }

func newSharedGPU(t *testing.T) sharedGPU {
	fakesOnly(t)
	skipIfSanitized(t)
	return sharedGPU{script: filepath.Join(t.TempDir(), "script")}
}

// job is a shell command under `run`.
type job struct {
	*e2e.Exporter
	input *os.File
}

// start runs a command in which $0 is the scenarios' program, and waits until its exporter reads the GPU.
func (g sharedGPU) start(t *testing.T, command string, env []string, flags ...string) job {
	t.Helper()
	pipe := filepath.Join(t.TempDir(), "input")
	testkit.Check(t, syscall.Mkfifo(pipe, 0o600))
	input := testkit.Must(os.OpenFile(pipe, os.O_RDWR, 0))(t)
	t.Cleanup(func() { _ = input.Close() })

	env = scenario{env: append(env, "FAKE_SCRIPT_FILE="+g.script)}.environment(t)
	shell := []string{"--", "sh", "-c", `exec <"$1"; ` + command, built(t, plain), pipe}
	e := e2e.Start(t, env, "run", slices.Concat(flags, shell)...)
	e.AwaitSum(t, "gpu_device_up", 1)
	return job{Exporter: e, input: input}
}

// xidLine returns the one line of an output that is about an XID.
func xidLine(t *testing.T, output string) string {
	t.Helper()
	lines := slices.DeleteFunc(strings.Split(output, "\n"), func(line string) bool {
		return !strings.Contains(line, "xid=") && !strings.Contains(line, " xid ")
	})
	return only(t, "line about an XID", lines)
}

func TestAJobThatIsNotFollowedIsNotClearedOfAnXID(t *testing.T) {
	t.Parallel()
	gpu := newSharedGPU(t)
	j := gpu.start(t, `exec "$0" end_by waiting`, []string{"GPULOG_TIMERS=off"})
	j.Await(t, "done")

	testkit.Check(t, os.Rename(testkit.File(t, "next", "gpu0.xid=31"), gpu.script))
	j.AwaitSum(t, "gpu_device_xid_errors_total", 1)
	j.Stop(syscall.SIGTERM) // while the line may still wait
	testkit.Contains(t, xidLine(t, j.Out.String()), "level=WARN", "a process that is not known")
}

func TestOnlyTheJobThatCrashedIsToldToDebug(t *testing.T) {
	t.Parallel()
	gpu := newSharedGPU(t)
	innocent := gpu.start(t, `exec "$0" end_by waiting`, nil)
	innocent.Await(t, "done")

	// The driver reports the XID only after the process has ended, and the job ends at once.
	recording := filepath.Join(t.TempDir(), "recording")
	env := []string{"GPULOG_WORKLOAD=guilty", "RANK=1", "XID=" + testkit.File(t, "next", "gpu0.xid=31")}
	guilty := gpu.start(t, `read go; "$0" fault; mv "$XID" "$FAKE_SCRIPT_FILE"`, env, "--record", recording)
	testkit.Must(guilty.input.WriteString("go\n"))(t)
	guilty.Stop(0)

	named := []string{"level=ERROR", `from="guilty (rank 1, pid `, "evidence=fault", "debug the program"}
	testkit.Contains(t, xidLine(t, guilty.Out.String()), named...)
	replayed := testkit.Must(e2e.Command(t, nil, "replay", "--once", recording).CombinedOutput())(t)
	testkit.Contains(t, xidLine(t, string(replayed)), named...)
	dumped := testkit.Output(t, e2e.Command(t, nil, "dump", recording))
	testkit.Contains(t, xidLine(t, dumped), "source=this_job", "process_workload=guilty", "process_rank=1")
	testkit.Contains(t, dumped, "CRASH guilty[1]: Crashed: a kernel used an illegal address")

	innocent.Await(t, "xid=31")
	innocent.Stop(syscall.SIGTERM)
	line := xidLine(t, innocent.Out.String())
	testkit.Contains(t, line, "level=INFO", `from="another process"`)
	testkit.Equal(t, "advice to debug", strings.Contains(line, "debug"), false)
}
