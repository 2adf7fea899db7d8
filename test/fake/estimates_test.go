package fake

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestLongKernelsAreAlwaysTimed(t *testing.T) {
	hosts := map[string]string{"the host waits": "waits", "the host runs ahead": "ahead"}
	eachAlone(t, hosts, func(t *testing.T, host string) {
		r := scenario{name: "long_kernels", args: []string{host}}.light(t)
		testkit.Equal(t, "launches", r.launches(), counts{"spin": 60, "empty": 600, "other_spin": 1})
		r.estimated(t, "spin", time.Duration(r.reports["spun"]), 0.05)
		r.estimated(t, "other_spin", 500*time.Microsecond, 0.05)
		mostlyTimed(t, r, "spin", 60)
	})
}

// mostlyTimed checks that a kernel's launches of one block, which are long, were each timed. On a busy machine the host
// is now and then held up in a launch, which spoils that sample and gives its weight to the next.
func mostlyTimed(t *testing.T, r result, kernel string, launches int) {
	t.Helper()
	short := func(s gpulog.Sample) bool { return s.Work.Grid[0] != 1 }
	if timed := len(slices.DeleteFunc(r.samples(kernel), short)); timed < launches*2/3 || timed > launches {
		t.Errorf("%d of %d launches of %s were timed", timed, launches, kernel)
	}
}

// The shares are over five standard deviations of the sampling. A sampler that keeps to a period is 80% off.
func TestEstimatesAreNearTheTruth(t *testing.T) {
	type estimateCase struct {
		scenario
		share float64
	}
	eachAlone(t, map[string]estimateCase{
		"three sizes":             {scenario{name: "one_function_at_three_sizes"}, 0.08},
		"a period of 2":           {scenario{name: "periodic", args: []string{"2"}}, 0.25},
		"a period of 20":          {scenario{name: "periodic", args: []string{"20"}}, 0.25},
		"a kernel that grows":     {scenario{name: "kernel_that_grows"}, 0.25},
		"threads on one stream":   {scenario{name: "threads_on_one_stream"}, 0.15},
		"threads on idle streams": {scenario{name: "threads_on_idle_streams"}, 0.15},
		"a host that was held up": {scenario{name: "host_held_up"}, 0.15},
	}, func(t *testing.T, c estimateCase) {
		r := c.light(t)
		r.estimated(t, "spin", time.Duration(r.reports["spun"]), c.share)
	})
}

// The events cost nearly a third of these kernels' time, and the host takes twice that time to launch one.
func TestTheCostOfEventsIsTakenOff(t *testing.T) {
	parallelOnFakes(t)
	s := scenario{name: "short_kernels"}
	if !*onGPU {
		s.script = "driver.event_ns=2000 driver.kernel_delay_ns=1100 driver.idle_launch_us=20"
	}
	s.light(t).estimated(t, "spin", time.Duration(s.run(t).nanoseconds()["spin"]), 0.12)
}

func TestEstimatesNeedNoKernelOfTheLibrarysOwn(t *testing.T) {
	t.Parallel()
	r := scenario{name: "kernels_of_a_library", script: "cuModuleLoadData=222 driver.event_ns=2000"}.light(t)
	r.estimated(t, "spin", time.Duration(r.reports["spun"]), 0.05)
}

func TestCopiesAreEstimated(t *testing.T) {
	parallelOnFakes(t)
	s := scenario{name: "copies_of_two_sizes"}
	const direction = "host_to_device"
	s.light(t).estimated(t, direction, time.Duration(s.run(t).nanoseconds()[direction]), 0.2)
}

// medians returns the median nanoseconds of the launches that were timed, by label.
func (r result) medians() map[string]float64 {
	timed := slices.Clone(r.Work)
	if r.Light == 1 {
		timed = nil
		for _, s := range r.Samples {
			timed = append(timed, s.Work)
		}
	}

	lengths := map[string][]int64{}
	for _, w := range timed {
		name := label(r.Process, w)
		lengths[name] = append(lengths[name], w.Duration())
	}
	medians := map[string]float64{}
	for name, all := range lengths {
		slices.Sort(all)
		medians[name] = float64(all[len(all)/2])
	}
	return medians
}

// The scripts have the times of an H200.
func TestShortWorkIsTimedAsCUPTITimesIt(t *testing.T) {
	type shortCase struct {
		scenario
		onFakes   string // the script
		mostError time.Duration
	}
	const (
		us           = time.Microsecond
		engineChange = "driver.event_ns=1300 driver.engine_change_ns=6000"
		slowReturn   = "driver.event_ns=1300 driver.copy_return_ns=7000"
	)
	eachAlone(t, map[string]shortCase{
		"4 bytes":          {scenario{name: "short_work_of_each_kind", args: []string{"4"}}, engineChange, 2 * us},
		"32 KiB":           {scenario{name: "short_work_of_each_kind", args: []string{"32768"}}, engineChange, 2 * us},
		"an idle stream":   {scenario{name: "copies_on_an_idle_stream"}, engineChange, 2 * us},
		"copies that wait": {scenario{name: "short_copies_that_wait"}, slowReturn, 2 * us},
	}, func(t *testing.T, c shortCase) {
		if !*onGPU {
			c.script = c.onFakes
		}
		light := c.light(t)
		exact := c.run(t)
		testkit.Equal(t, "launches", light.launches(), exact.launches())

		got := light.medians()
		for name, want := range exact.medians() {
			t.Logf("%s takes %.0f ns by light timers, and %.0f by exact ones", name, got[name], want)
			if !*onGPU || *idleGPU {
				testkit.Near(t, name, got[name], want, float64(c.mostError)/want)
			}
		}
	})
}

// Events around a pageable copy also hold the host's work on it, which for 1 MiB is three times the copy's time.
func TestPageableCopiesAreTimedAsCUPTITimesThem(t *testing.T) {
	type sizeCase struct {
		bytes   int
		standIn bool
		onGPU   float64 // how far off it may be on a real GPU
	}
	const slowStaging = 0.6 // some hosts give the device memory that was just staged at half the speed
	eachAlone(t, map[string]sizeCase{
		"8 KiB":   {8 << 10, true, slowStaging},
		"256 KiB": {256 << 10, true, slowStaging},
		"1 MiB":   {1 << 20, true, slowStaging},
		"3 MiB":   {3 << 20, false, 0.35}, // the host's work that is taken off is a large part of the reading
		"8 MiB":   {8 << 20, false, 0.25},
	}, func(t *testing.T, c sizeCase) {
		// The fakes' calls return late, which an asynchronous copy would take for a wait behind other work.
		calls := []string{"synchronous"}
		script := "driver.staging_ns=150000 driver.copy_return_ns=1000"
		within := 0.25
		if *onGPU {
			calls = append(calls, "asynchronous")
			script = ""
			within = c.onGPU
		}

		for _, call := range calls {
			s := scenario{name: "pageable_copies", args: []string{strconv.Itoa(c.bytes), call, "100"}, script: script}
			light := s.light(t)
			exact := s.run(t)
			got := light.medians()
			for name, want := range exact.medians() {
				if *onGPU && !c.standIn { // the host sets the pace, and can be twice as fast in one process as in the next
					want *= float64(light.reports[name]) / float64(exact.reports[name])
				}
				t.Logf("%s, %s: %.0f ns by light timers, and %.0f by exact ones", name, call, got[name], want)
				if !*onGPU || *idleGPU {
					testkit.Near(t, name, got[name], want, within)
				}
			}
		}
	})
}

// A stand-in takes its stream as long as the copy does. Other launches of this length are timed once in 19.
func TestStandInsStayWithinTheBudget(t *testing.T) {
	if *sanitizer == "thread" {
		t.Skip("it copies 6 GB, which that sanitizer can make outlast the scenario's watchdog")
	}
	parallelOnFakes(t)
	const copies = 3000
	r := scenario{name: "pageable_copies", args: []string{"1048576", "synchronous", strconv.Itoa(copies)}}.light(t)
	var weights, late uint32
	for _, s := range r.Samples {
		weights += s.Weight
		if weights > copies {
			late++
		}
	}
	if late == 0 || late > copies/75 {
		t.Errorf("%d of the last %d copies had a stand-in", late, copies)
	}
}

func TestShortCopiesThatWaitAreUntimedWithNoMemoryForAStandIn(t *testing.T) {
	t.Parallel()
	r := scenario{name: "pageable_copies", args: []string{"4", "synchronous", "100"}, script: "cuMemHostAlloc=2"}.light(t)
	want := counts{"host_to_device": 100, "device_to_host": 100}
	testkit.Equal(t, "launches", r.launches(), want)
	testkit.Equal(t, "untimed", r.untimed(), want)
}

func TestStreamsThatOverlapAreBusyOnce(t *testing.T) {
	parallelOnFakes(t)
	busy := func(mode string) float64 {
		s := scenario{name: "two_streams_at_once"}.in(mode).serve(t)
		s.finish(t)
		return s.Scrape(t).By("gpu_workload_busy_seconds_total", "kind")["compute"]
	}
	ratio := busy("light") / busy("exact")
	t.Logf("light timers give %.3f of the busy time", ratio)
	if !*onGPU || *idleGPU {
		testkit.Near(t, "the ratio, which is 2 if the overlap is missed", ratio, 1, 0.5)
	}
}

func TestLaunchesThatNeverRunGetNoTime(t *testing.T) {
	eachAlone(t, map[string]string{"a fault": "fault", "a long kernel": "long"}, func(t *testing.T, behind string) {
		r := scenario{name: "launches_that_never_run", args: []string{behind}}.in("light").run(t)
		testkit.Equal(t, "launches", r.launches()["spin"], 70)
		testkit.Equal(t, "untimed", r.untimed()["spin"] >= 50, true)
		r.estimated(t, "spin", time.Duration(r.reports["spun"]), 0.15)
	})
}

func TestFewOfManyTinyKernelsAreTimed(t *testing.T) {
	t.Parallel()
	const launches = 50000
	r := scenario{name: "tiny_kernels"}.light(t)
	testkit.Equal(t, "launches", r.launches(), counts{"empty": launches})

	// The first launches are timed more often, until they are known to be short.
	var weights, inSecondHalf uint32
	for _, s := range r.samples("empty") {
		weights += s.Weight
		if weights > launches/2 {
			inSecondHalf++
		}
	}
	if inSecondHalf > launches/2/200 {
		t.Errorf("%d of the last %d launches were timed", inSecondHalf, launches/2)
	}
	if weights > launches || weights < launches*3/4 {
		t.Errorf("the samples stand for %d of %d launches", weights, launches)
	}
}

func TestSamplesDescribeTheirLaunch(t *testing.T) {
	t.Parallel()
	began := time.Now()
	light := scenario{name: "kernels"}.light(t)
	var work []gpulog.Work
	for _, s := range light.Samples {
		work = append(work, s.Work)
	}
	onWallClock(t, work, began)

	got := only(t, "samples of shaped", light.samples("shaped")).Work
	want := only(t, "shaped", scenario{name: "kernels"}.run(t).Kernels("shaped"))
	testkit.Equal(t, "grid", got.Grid, want.Grid)
	testkit.Equal(t, "block", got.Block, want.Block)
	testkit.Equal(t, "shared memory", got.Shared, want.Shared)
	const fewestInCUPTI = 16 // on an H100, where the driver says 6 for this kernel
	testkit.Equal(t, "it has registers", got.Registers > 0, true)
	testkit.Equal(t, "registers", max(got.Registers, fewestInCUPTI), want.Registers)

	streams := map[uint32]bool{got.Stream: true}
	for _, s := range light.samples("spin") {
		streams[s.Work.Stream] = true
	}
	testkit.Equal(t, "streams", len(streams), 2)
}

func TestSamplesReachMetricsWhileTheProcessRuns(t *testing.T) {
	t.Parallel()
	s := scenario{name: "three_phases"}.in("light").serve(t)
	s.AwaitSum(t, "gpu_kernel_launches_total", 100)
	testkit.Eventually(t, "occupancy", func() bool {
		return s.Scrape(t).By("gpu_kernel_theoretical_occupancy_ratio", "kernel")["empty"] > 0
	})
}

func TestSamplesBelongToTheRegionOfTheirLaunch(t *testing.T) {
	t.Parallel()
	r := scenario{name: "ranges", env: []string{"NVTX_INJECTION64_PATH=" + e2e.Library(t)}}.light(t)
	outer := only(t, "outer", r.MeterReadings("outer"))
	inner := only(t, "inner", r.MeterReadings("inner"))
	testkit.Equal(t, "the spin's range", only(t, "spin", r.samples("spin")).Work.Region, outer.ID)
	testkit.Equal(t, "the shaped kernel's range", only(t, "shaped", r.samples("shaped")).Work.Region, inner.ID)
	for _, s := range r.samples("empty") {
		testkit.Equal(t, "the range of another thread's launch", s.Work.Region, 0)
	}
}
