package fake

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// idleRun is a loop that has ended, with its metrics.
type idleRun struct {
	totals.Totals
	reports reports
	elapsed float64
	idle    map[string]float64 // seconds, by reason
}

func runIdle(t *testing.T, step, mode string) idleRun {
	s := scenario{name: "idle", args: []string{step}}.in(mode).serve(t)
	r := idleRun{reports: s.finish(t), Totals: s.Scrape(t)}
	r.elapsed, _ = r.Sum("gpu_workload_elapsed_seconds_total")
	r.idle = r.By("gpu_workload_idle_seconds_total", "reason")
	t.Logf("%.3f s, idle %v; the program says %v", r.elapsed, r.idle, r.reports)

	testkit.Near(t, "elapsed seconds", r.elapsed, float64(r.reports["elapsed"])/1e9, 0.15)
	return r
}

// isIdleAsTheProgramSays allows for a machine so loaded that samples come late.
func (r idleRun) isIdleAsTheProgramSays(t *testing.T) {
	t.Helper()
	idle, _ := r.Sum("gpu_workload_idle_seconds_total")
	want := 1 - float64(r.reports["busy"])/float64(r.reports["elapsed"])
	if got := idle / r.elapsed; got < want-0.15 || got > want+0.15 {
		t.Errorf("idle for %.2f of the time, and not %.2f", got, want)
	}
}

func (r idleRun) hottestLine(reason string) string {
	lines := r.By("gpu_line_idle_seconds_total", "reason", "line")
	maps.DeleteFunc(lines, func(key string, _ float64) bool { return !strings.HasPrefix(key, reason+" ") })
	return append(totals.KeysByLargest(lines), "")[0]
}

func TestAPauseIsIdleTime(t *testing.T) {
	eachAlone(t, map[string]string{"light": "light", "exact": "exact"}, func(t *testing.T, mode string) {
		r := runIdle(t, "starved", mode)
		r.isIdleAsTheProgramSays(t)
		testkit.Equal(t, "the reason", totals.KeysByLargest(r.idle)[0], "elsewhere")
		testkit.Contains(t, r.hottestLine("elsewhere"), "after ")
	})
}

// A host that is kept from running is elsewhere too, so these two loops are held only to the other reasons.
func TestSynchronisingIsToldFromLaunching(t *testing.T) {
	type reasons struct{ right, wrong string }
	eachAlone(t, map[string]reasons{
		"synchronising": {right: "synchronising", wrong: "launching"},
		"launch_bound":  {right: "launching", wrong: "synchronising"},
	}, func(t *testing.T, want reasons) {
		step := caseName(t)
		for _, mode := range []string{"light", "exact"} {
			r := runIdle(t, step, mode)
			if r.idle[want.right] <= r.idle[want.wrong] {
				t.Errorf("%s: idle by reason is %v", mode, r.idle)
			}

			var calls int64
			if step == "synchronising" {
				calls = r.reports["steps"]
			}
			counted, _ := r.Sum("gpu_workload_synchronisations_total")
			testkit.Equal(t, mode+": synchronisations", int64(counted), calls)
		}
	})
}

func TestADeviceWithWorkIsNotIdle(t *testing.T) {
	eachAlone(t, map[string]struct{}{"healthy": {}, "long_kernel": {}}, func(t *testing.T, _ struct{}) {
		for _, mode := range []string{"light", "exact"} {
			runIdle(t, caseName(t), mode).isIdleAsTheProgramSays(t)
		}
	})
}

// hasFrame reports whether a stack holds a function.
func hasFrame(p *gpulog.Process, stack uint32, function string) bool {
	frames := slices.Collect(p.Stack(stack))
	return slices.ContainsFunc(frames, func(f gpulog.Frame) bool { return f.Name == function })
}

func TestLaunchesAndWaitsCarryTheirCallers(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		r := scenario{name: "idle", args: []string{"healthy"}}.in(mode).run(t)
		launches := slices.DeleteFunc(r.Work, func(w gpulog.Work) bool { return w.Flags&gpulog.Estimated != 0 })
		for _, s := range r.Samples {
			launches = append(launches, s.Work)
		}
		testkit.Equal(t, "timed launches", int64(len(launches)) > 9*r.reports["steps"], true)
		elsewhere := slices.DeleteFunc(launches, func(w gpulog.Work) bool {
			return hasFrame(r.Process, w.Stack, "launch_step")
		})
		testkit.Equal(t, "launches that are not in launch_step", len(elsewhere), 0)

		var waits int64
		for _, idle := range r.Idle {
			if hasFrame(r.Process, idle.Stack, "read_result") {
				waits += int64(idle.Calls)
			}
		}
		testkit.Equal(t, "waits in read_result", waits, r.reports["steps"])
	})
}

func TestAGraphsKernelsHaveTheStacksOfTheirCapture(t *testing.T) {
	parallelOnFakes(t)
	r := scenario{name: "captured_stacks"}.run(t)
	found := map[string]int{}
	for _, w := range r.Work {
		want := "replay"
		switch {
		case w.Flags&(gpulog.Derived|gpulog.Untimed) != 0:
			continue
		case w.Kind == gpulog.Kernel && w.Duration() < 200_000:
			want = "capture_spin"
		case w.Kind == gpulog.Kernel:
			want = "capture_spin_again"
		}
		if !hasFrame(r.Process, w.Stack, want) {
			t.Fatalf("a %v of %d ns is not in %s: %v", w.Kind, w.Duration(), want, slices.Collect(r.Process.Stack(w.Stack)))
		}
		found[want]++
	}
	testkit.Equal(t, "the functions", len(found), 3)
}

func TestPageableCopiesAreToldFromPinned(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		r := scenario{name: "pageable_and_pinned"}.in(mode).run(t)
		type sort struct {
			Direction gpulog.Direction
			Pageable  uint8
		}
		counts := map[sort]uint32{}
		for _, w := range r.Work {
			counts[sort{Direction: w.Direction, Pageable: w.Pageable}] += w.Count
		}
		testkit.Equal(t, "copies", counts, map[sort]uint32{
			{Direction: gpulog.HostToDevice, Pageable: 1}: 3,
			{Direction: gpulog.HostToDevice}:              5,
			{Direction: gpulog.DeviceToHost, Pageable: 1}: 7,
		})
	})
}
