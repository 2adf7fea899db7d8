package commands

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestRunChoosesTheTimers(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ env, flag, want string }{
		{want: "exact/"},
		{flag: "--timers=light", want: "light/"},
		{env: "GPULOG_MODE=light", want: "light/"},
		{env: "GPULOG_TIMERS=light", want: "exact/light"}, // the library prefers the second
		{env: "GPULOG_MODE=light GPULOG_TIMERS=light", flag: "--timers=exact", want: "exact/exact"},
		{env: "GPULOG_TIMERS=paused", flag: "--timers=light", want: "light/paused"},
	} {
		args := append(strings.Fields(c.flag), "--", "sh", "-c", "echo $GPULOG_MODE/$GPULOG_TIMERS")
		testkit.Equal(t, c.env+" "+c.flag, e2e.Run(t, strings.Fields(c.env), args...).Stdout, c.want+"\n")
	}
	fails(t, 2, "exact,light", runArgs("--timers=paused", "--", "true")...)
}

func TestControlRefusesWhatMakesNoSense(t *testing.T) {
	t.Parallel()
	dir := "--dir=" + testkit.MemoryDir(t)
	out := t.TempDir()
	record := "--record=" + filepath.Join(out, "trace.gpulog")

	fails(t, 1, "--for needs --timers exact", "control", dir, "--timers=light", "--for=5s")
	fails(t, 1, "--for needs --timers exact", "control", dir, "--for=5s")
	fails(t, 2, "--for must be at least 1ms", "control", dir, "--timers=exact", "--for=0s")
	fails(t, 1, "49 days", "control", dir, "--timers=exact", "--for=2000h")
	fails(t, 1, "--record needs --timers exact and --for", "control", dir, "--timers=exact", record)
	fails(t, 1, "no running process", "control", dir, "--timers=exact", "--for=1s", record)
	testkit.Equal(t, "files left", len(testkit.Must(os.ReadDir(out))(t)), 0)
}

// As in a pod, the exporter has no recording of its own, and the trace leaves through standard output.
func TestAFullTraceFromARunningProcess(t *testing.T) {
	t.Parallel()
	e := e2e.Serve(t, nil)
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: e.Dir}))(t)
	launch := func(name string) {
		w.Write(&gpulog.Batch{Work: []gpulog.Work{{Name: w.Name(name), Start: 1e18, End: 1e18 + 500, Count: 1}}})
	}
	launch("before")

	var recording testkit.Buffer
	cmd := e2e.Command(t, []string{"GPULOG_DIR=" + e.Dir}, "control", "--timers=exact", "--for=1h", "--record=/dev/stdout")
	cmd.Stdout = &recording
	control := testkit.Start(t, cmd)
	control.Await(t, "stays until a process ends")
	for range 1000 {
		launch("during")
	}
	testkit.Check(t, w.Close())

	testkit.Equal(t, "exit code", control.Stop(0), 0)
	testkit.Contains(t, control.Out.String(), "launches recorded: 1000")
	trace := e2e.Read(t, testkit.File(t, "trace.gpulog", recording.String()))
	testkit.Equal(t, "in the trace", []int{len(trace.Kernels("during")), len(trace.Work)}, []int{1000, 1000})
	e.AwaitSum(t, "gpu_kernel_launches_total", 1001)
}
