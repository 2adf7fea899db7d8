package fake

import (
	"maps"
	"path"
	"slices"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestKernelsBelongToTheRangeOfTheirLaunch(t *testing.T) {
	t.Parallel()
	r := scenario{name: "ranges"}.run(t, "--nvtx")
	r.undisturbed(t)
	outer := only(t, "outer", r.MeterReadings("outer"))
	inner := only(t, "inner", r.MeterReadings("inner"))
	testkit.Equal(t, "the inner range's parent", inner.Parent, outer.ID)
	testkit.Equal(t, "the spin's range", only(t, "spin", r.Kernels("spin")).Region, outer.ID)
	testkit.Equal(t, "the shaped kernel's range", only(t, "shaped", r.Kernels("shaped")).Region, inner.ID)

	testkit.Equal(t, "another thread's launches", r.timed("empty"), 10)
	for _, w := range r.Kernels("empty") {
		testkit.Equal(t, "their range", w.Region, 0)
	}
}

func TestNamesOfRanges(t *testing.T) {
	t.Parallel()
	s := scenario{name: "range_names", env: []string{"NVTX_INJECTION64_PATH=" + e2e.Library(t)}}.serve(t)
	testkit.Equal(t, "reports", s.finish(t), reports{"pop with nothing pushed is negative": 1})
	testkit.Equal(t, "ranges", s.Scrape(t).By("gpu_region_calls_total", "region"), map[string]float64{
		"wide": 1, "message": 1, "wide message": 1, "registered": 1, "unnamed": 3, "in a thread": 1,
	})
}

func TestEachDomainHasItsOwnStack(t *testing.T) {
	each(t, map[string]string{"narrow": "domains", "wide": "wide_domains"}, func(t *testing.T, name string) {
		r := scenario{name: name}.run(t, "--nvtx")
		testkit.Equal(t, "ranges in the order of their ends", r.RegionNames, []string{"first", "second"})
	})
}

func TestRangesTooDeepAreCounted(t *testing.T) {
	t.Parallel()
	r := scenario{name: "seventy_nested_ranges"}.run(t, "--nvtx")
	testkit.Equal(t, "ranges", len(r.MeterReadings("nested")), 64)
	testkit.Equal(t, "lost", r.Lost(gpulog.Tracer), 6)
}

func TestFrameworksNumbersAreCutFromNames(t *testing.T) {
	t.Parallel()
	names := map[string]string{
		"aten::mm, op_id = 7":                      "aten::mm",
		"aten::mm, seq = 12, op_id = 3456":         "aten::mm",
		"aten::empty, op_id = 9, sizes = [[], []]": "aten::empty",
		"one, two, op_id = 1":                      "one, two",
		"ProfilerStep#12, op_id = 4":               "ProfilerStep",

		"aten::t, seq = 0, op_id = 1, sizes = [[2, 3]], input_op_ids = [(0,-1)]": "aten::t",

		"XlaModule:#hlo_module=jit_f,program_id=25#":          "XlaModule:#hlo_module=jit_f#",
		"Thunk:#name=a/b,hlo_op=dot.3,unique_hlo_op_id=88#":   "Thunk:#name=a/b,hlo_op=dot.3#",
		"XlaPass:#name=dce,module=jit_f,program_id=3#":        "XlaPass:#name=dce#",
		"[Executor] _forward_step 65: 1 ctx reqs, 0 gen reqs": "[Executor] _forward_step",
	}
	for _, own := range []string{
		"batch, seq = 128", "x, op_id = last", "x, op_id = 1 of 2", ", op_id = 1", "chunk, sizes = [1, 2]", "step 12",
		"ProfilerStep#", "ProfilerStep#1b", "job,program_id=3#", "[Executor] _forward_step 1", "x,",
	} {
		names[own] = own
	}

	pushed := slices.Sorted(maps.Keys(names))
	var want []string
	for _, name := range pushed {
		want = append(want, names[name], names[name])
	}
	testkit.Equal(t, "names", scenario{name: "named_ranges", args: pushed}.run(t, "--nvtx").RegionNames, want)
}

// regionTimes returns the nanoseconds of the work in the regions of each name.
func (r result) regionTimes() map[string]int64 {
	times := map[string]int64{}
	for _, spent := range r.RegionTimes {
		times[r.Process.Name(spent.Name)] += spent.Nanoseconds
	}
	return times
}

func TestRangesGetTheTimeOfTheKernelsInsideThem(t *testing.T) {
	t.Parallel()
	r := scenario{name: "nested_ranges"}.run(t, "--nvtx")
	var spins []int64
	for _, w := range r.Kernels("spin") {
		spins = append(spins, w.Duration())
	}
	testkit.Equal(t, "times", r.regionTimes(), map[string]int64{
		"never popped": spins[0] + spins[1] + spins[2] + spins[3],
		"recursive":    spins[0] + spins[1],
		"between":      spins[1],
		"ends first":   spins[2],
		"ends last":    spins[2] + spins[3],
	})
}

func TestRangesGetDeviceTimeInEachMode(t *testing.T) {
	// The tolerance is for a share of a few hundred samples.
	eachAlone(t, map[string]float64{"exact": 0.02, "light": 0.4}, func(t *testing.T, tolerance float64) {
		mode := path.Base(t.Name())
		r := scenario{name: "ranges_of_many_steps"}.run(t, "--nvtx", "--timers", mode)
		times := r.regionTimes()
		testkit.Equal(t, "ranges", slices.Sorted(maps.Keys(times)), []string{"forward", "replay", "step", "update"})
		testkit.Equal(t, "the step", times["step"], times["forward"]+times["update"]+times["replay"])
		testkit.Near(t, "forward", float64(times["forward"])/1e9, 0.6, tolerance)
		testkit.Near(t, "update", float64(times["update"])/1e9, 0.2, 2*tolerance)
		testkit.Equal(t, "it is estimated", r.RegionTimes[0].Estimated == 1, mode == "light")
	})
}

func TestNumberedRangesLeaveTheOthersTheirTime(t *testing.T) {
	type numbers struct {
		epochs, batches string
		allFit          bool
	}
	each(t, map[string]numbers{
		"one level":  {epochs: "1", batches: "400", allFit: true},
		"two levels": {epochs: "2", batches: "200"},
	}, func(t *testing.T, n numbers) {
		s := scenario{name: "numbered_ranges", args: []string{n.epochs, n.batches}, env: []string{"GPULOG_HOST_RING=16M"}}
		r := s.run(t, "--nvtx")
		var all int64
		for _, w := range r.Kernels("empty") {
			all += w.Duration()
		}

		times := r.regionTimes()
		byWord := map[string]int64{}
		for name, nanoseconds := range times {
			byWord[name[:len("epoch")]] += nanoseconds
		}
		testkit.Equal(t, "time of the operator", times["operator"], all)
		testkit.Equal(t, "time of the layers", byWord["layer"], all)
		testkit.Equal(t, "time of the epochs", byWord["epoch"], all)
		testkit.Equal(t, "the batches have all time", byWord["batch"] == all, n.allFit)
		testkit.Equal(t, "nothing counts as lost", r.Lost() == 0, n.allFit)
	})
}

func TestAnOpenRangeGetsTimeAfterARestart(t *testing.T) {
	t.Parallel()
	const deviceSeconds = "gpu_region_device_seconds_total"
	env := []string{"NVTX_INJECTION64_PATH=" + e2e.Library(t), "GPULOG_MODE=exact"}
	s := scenario{name: "range_across_restart", env: env}.serve(t)
	s.program.Await(t, "launched")
	testkit.Eventually(t, "the first kernel", func() bool { return s.Scrape(t).By(deviceSeconds, "region")["job"] > 0 })
	s.Stop(syscall.SIGKILL)

	dir := s.Dir
	s.Exporter = e2e.Start(t, nil, "serve", "--no-device", "--dir", dir)
	s.Dir = dir
	s.answer()
	s.finish(t)
	seconds := s.Scrape(t).By(deviceSeconds, "region")
	testkit.Near(t, "seconds of the open range", seconds["job"], 0.010, 0.1)
	testkit.Equal(t, "seconds of the range inside it", seconds["step"], seconds["job"])
}

func TestWorkersThatOnlyMakeRangesLoseNothing(t *testing.T) {
	t.Parallel()
	env := []string{"TSAN_OPTIONS=halt_on_error=1 atexit_sleep_ms=0 die_after_fork=0"} // the workers start a thread
	r := scenario{name: "ranges_in_workers", env: env}.run(t, "--nvtx")
	testkit.Equal(t, "ranges", len(r.MeterReadings("load")), 3)
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean, gpulog.Clean, gpulog.Clean})
}
