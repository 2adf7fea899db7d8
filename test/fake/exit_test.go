package fake

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestExitFromASignalHandler(t *testing.T) {
	t.Parallel()
	s := scenario{name: "signalled", env: []string{signalsMayExit}}
	r := s.try(t)
	testkit.Equal(t, "exit code", r.Code, 7)
	testkit.Equal(t, "launches", r.timed("empty"), 10)
	r.undisturbed(t)
}

// signalsMayExit keeps the thread sanitizer from objecting to what these programs do on purpose.
const signalsMayExit = "TSAN_OPTIONS=halt_on_error=1 atexit_sleep_ms=0 report_signal_unsafe=0"

// In this test and the next, the program's own alarm ends an exit that hangs.
func TestExitFromASignalInsideTheLibrary(t *testing.T) {
	t.Parallel()
	env := []string{"GPULOG_WHEN_FULL=wait", "GPULOG_HOST_RING=64K", signalsMayExit}
	s := scenario{program: metered, name: "exit_from_signal_inside_library", env: env}
	program := testkit.Start(t, s.injected(t, testkit.MemoryDir(t)))
	testkit.Equal(t, "exit code", program.Stop(0), 7)
}

func TestExitGivesUpOnAStuckDriver(t *testing.T) {
	fakesOnly(t)
	each(t, map[string]string{
		"in the last flush":    "exit_with_stuck_flush",
		"in an earlier flush":  "exit_with_stuck_thread",
		"in a meter's reading": "exit_with_stuck_event",
	}, func(t *testing.T, name string) {
		r := scenario{program: metered, name: name}.run(t)
		testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Unclean})
	})
}

func TestExitBehindALongKernel(t *testing.T) {
	t.Parallel()
	r := scenario{name: "exit_behind_long_kernel"}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "the long kernel's flags", only(t, "gate", r.Kernels("gate")).Flags, gpulog.Untimed)
	testkit.Equal(t, "other launches", len(r.Kernels("empty")), 3)
	testkit.Equal(t, "those of them that had ended", r.timed("empty"), 1)
}

func TestCloseFlushesForAnExitWithNoHandlers(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "close_and_leave_at_once"}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "launches", r.timed("empty"), 10)
}

// The program has closed the library's descriptors, and opened files of its own under their numbers.
func TestTheProgramsDescriptorsAreLeftAlone(t *testing.T) {
	type descriptorCase struct {
		name string
		want reports
	}
	each(t, map[string]descriptorCase{
		"fork": {name: "fork_after_closing_descriptors", want: reports{"files that the child could write": 8}},
		"grow": {name: "grow_log_after_closing_descriptors", want: reports{"bytes in the program's files": 0}},
	}, func(t *testing.T, c descriptorCase) {
		r := scenario{program: metered, name: c.name, args: []string{testkit.MemoryDir(t)}}.run(t)
		testkit.Equal(t, "reports", r.reports, c.want)
	})
}
