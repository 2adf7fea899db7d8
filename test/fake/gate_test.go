package fake

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// tooLong is more than any pause of a busy machine, and less than the scenarios' own kernels wait before giving up.
const tooLong = 5 * time.Second

// The scenarios check their own results, and their captures.
func TestTheGateHarmsNothing(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"lazy_loading", "larger_stack", "full_queue", "graph_longer_than_the_queue", "dependent_launches",
		"cooperative_launches", "default_streams", "copies_that_wait", "global_capture", "slow_launches",
		"kernel_that_waits_for_a_later_one", "stream_that_waits_for_the_host",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := scenario{name: "gate_and_" + name}.light(t)
			testkit.Equal(t, "steps", r.launches()["step"], r.reports["steps"])
			testkit.Equal(t, "any step was timed", len(r.samples("step")) > 0, true)

			pause := time.Duration(testkit.Present(t, "reports", r.reports, "longest pause"))
			t.Logf("the longest pause was %v, and %d steps were timed", pause, len(r.samples("step")))
			if pause > tooLong {
				t.Errorf("the program made no progress for %v", pause)
			}
			checkNoStepIsInflated(t, r)
		})
	}
}

// checkNoStepIsInflated finds samples that took in a wait: no step takes more than 3 ms.
func checkNoStepIsInflated(t *testing.T, r result) {
	t.Helper()
	if *onGPU {
		return // other processes get their turns
	}
	for _, s := range r.samples("step") {
		if length := time.Duration(s.Work.Duration()); length > 3100*time.Microsecond {
			t.Errorf("a step was timed at %v", length)
		}
	}
}

func TestStopsInsideALaunchSpoilNothing(t *testing.T) {
	t.Parallel()
	s, recording := scenario{name: "gate_and_signals"}.in("light").serveAndRecord(t)
	s.program.Await(t, "running")
	for range 40 {
		time.Sleep(rand.N(8 * time.Millisecond))
		testkit.Check(t, s.program.Process.Signal(syscall.SIGSTOP))
		time.Sleep(rand.N(30 * time.Millisecond))
		testkit.Check(t, s.program.Process.Signal(syscall.SIGCONT))
	}
	s.answer()
	steps := s.finish(t)["steps"]

	r := recording()
	testkit.Equal(t, "launches", r.launches(), counts{"step": steps})
	testkit.Equal(t, "any step was timed", len(r.samples("step")) > 0, true)
	checkNoStepIsInflated(t, r)
}

func TestNoGateStaysClosedAtExit(t *testing.T) {
	fakesOnly(t) // a real driver may itself crash when it is used during its exit handler
	t.Parallel()
	scenario{name: "exit_while_a_thread_launches"}.light(t)
}
