package fake

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestThingsEndWithSamplesInFlight(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"contexts_destroyed", "contexts_reset", "modules_unloaded", "libraries_unloaded", "streams_destroyed",
		"threads_ended", "children_forked",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scenario{name: name}
			if name == "children_forked" { // a child has lost the threads that pointed to some of its memory
				s.env = []string{"ASAN_OPTIONS=detect_leaks=0"}
			}
			want := counts{"spin": 3 * 504, "other_spin": 3 * 504}
			testkit.Equal(t, "launches under exact timers", s.run(t).launches(), want)

			r := s.light(t)
			testkit.Equal(t, "launches", r.launches(), want)
			mostlyTimed(t, r, "spin", 12)
			mostlyTimed(t, r, "other_spin", 12)
		})
	}
}

// The scenario makes none of these calls itself, or none after those that are spared.
func TestCountsSurviveFailuresOfTheLibrarysOwnCalls(t *testing.T) {
	goesExact := map[string]bool{
		"cuMemHostRegister_v2=2":         true,
		"cuMemHostGetDevicePointer_v2=1": true,
		"cuStreamWaitValue32_v2=801":     true,
		"cuMemHostAlloc=2":               false,
		"cuEventCreate=2@3":              false,
		"cuEventRecord=1@41":             false,
		"cuEventQuery=1":                 false,
		"cuEventElapsedTime=1":           false,
		"cuFuncGetAttribute=1":           false,
		"cuGraphGetNodes=1":              false,
	}
	each(t, goesExact, func(t *testing.T, exact bool) {
		r := scenario{name: "end_by", args: []string{"exit"}, script: caseName(t)}.in("light").run(t)
		r.checkTwoRounds(t)
		if spent := time.Duration(r.nanoseconds()["graph"]); spent > 2*20*graphTime {
			t.Errorf("20 launches of %v took %v", graphTime, spent)
		}
		testkit.Equal(t, "the timers went exact", r.Light == 0, exact)
		if exact {
			r.saidOnce(t, "exact timers")
		}
	})
}
