package agent

import (
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Each of these has its cases in C, and prints those that fail.
func TestUnits(t *testing.T) {
	for _, name := range []string{
		"wanted_kinds", "switchable_kinds", "wall_time", "opencl_clock", "traceparents", "map", "queue",
		"lock_excludes", "lock_refuses_its_owner", "lock_is_abandoned", "lock_of_an_exiting_thread",
		"turns", "descriptors", "readable", "sampling_period", "weights_are_unbiased", "calibration",
		"stand_ins", "staging",
		"callbacks_out_of_order", "record_after_a_second_switch", "entry_lost_before_a_switch",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cmd := unit(t, nil, name)
			cmd.Dir = t.TempDir()
			testkit.Equal(t, "its output", testkit.Output(t, cmd), "passed\n")
		})
	}
}

func TestTheRulesOfLocksAreChecked(t *testing.T) {
	for name, says := range map[string]string{
		"lock_out_of_order":       "locks were taken out of order",
		"foreign_call_under_lock": "foreign code was called under a lock",
	} {
		output, err := unit(t, nil, name).CombinedOutput()
		testkit.Equal(t, name+" aborts", err != nil, true)
		testkit.Contains(t, string(output), says)
	}
}

func TestHooks(t *testing.T) {
	t.Parallel()
	shared := []string{"-shared", "-fPIC"}
	target := compile(t, "hooked.c", "libhooked.so", append(shared, "-Wl,-soname,libhooked.so")...)
	// Its references are bound as it loads, and then made read-only.
	callerFlags := append(testkit.LinkTo(target), "-shared", "-fPIC", "-Wl,-z,now,-z,relro")
	early := compile(t, "caller.c", "early.so", callerFlags...)
	late := compile(t, "caller.c", "late.so", callerFlags...)

	t.Run("while another thread loads", func(t *testing.T) {
		for range 50 {
			testkit.Equal(t, "its output", testkit.Output(t, unit(t, nil, "hook", target, early, late)), "passed\n")
		}
	})
	t.Run("undone after a failure", func(t *testing.T) {
		refuser := compile(t, "refuse_mprotect.c", "refuser.so", shared...)
		env := []string{"LD_PRELOAD=" + refuser, "REFUSED_OBJECT=" + filepath.Base(late)}
		testkit.Equal(t, "its output", testkit.Output(t, unit(t, env, "hook_fails", target, early, late)), "passed\n")
	})
}
