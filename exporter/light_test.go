package exporter_test

import (
	"math"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// estimated is what a reader makes of a kernel's counts and samples.
func (r *rig) estimated(kernel string, launches uint32, d time.Duration) gpulog.Work {
	const flags = gpulog.Estimated | gpulog.Folded
	return gpulog.Work{Name: r.process.Intern(kernel), Count: launches, End: int64(d), Flags: flags}
}

// sample feeds a sample and the time that it stands for, but not its launches.
func (r *rig) sample(kernel string, weight uint32, d time.Duration) {
	launch := gpulog.Work{Name: r.process.Intern(kernel), Count: 1, Start: second, End: second + int64(d)}
	r.Consume(&gpulog.Batch{
		Process: r.process,
		Work:    []gpulog.Work{r.estimated(kernel, 0, d*time.Duration(weight))},
		Samples: []gpulog.Sample{{Work: launch, Weight: weight}},
	})
}

func workByName(scraped totals.Totals) map[string]totals.Work {
	byName := map[string]totals.Work{}
	for _, w := range scraped.Work() {
		byName[w.Name] = w
	}
	return byName
}

func TestAJobUnderLightTimers(t *testing.T) {
	const steps = testkit.LightSteps
	r := newRig(t, exporter.Options{})
	var records testkit.Records
	testkit.Check(t, new(files.Reader).Read(testkit.LightRecording(t), gpulog.Sinks{r, &records}))
	scraped := r.scrape()
	near := cmpopts.EquateApprox(0.001, 0)

	testkit.Equal(t, "launches", scraped.By("gpu_kernel_launches_total", "kernel"),
		counts{"short": 200 * steps, "mixed": 100 * steps, "long": steps})
	testkit.Equal(t, "seconds", scraped.By("gpu_kernel_seconds_total", "kernel"),
		counts{"short": 2e-3 * steps, "mixed": 3.8e-3 * steps, "long": 5e-3 * steps}, near)
	testkit.Equal(t, "copies", sum(t, scraped, "gpu_memcpy_operations_total"), 10*steps)
	testkit.Equal(t, "busy", scraped.By("gpu_workload_busy_seconds_total", "kind"),
		counts{"compute": 13.8e-3 * steps, "copy": 0.2e-3 * steps}, near)
	testkit.Equal(t, "records", scraped.By("gpu_exporter_records_total", "kind"),
		counts{"sample": float64(len(records.Samples))})

	want := totals.Coverage{Launches: 312 * steps, Seconds: 14e-3 * steps, TimedLaunches: float64(len(records.Samples))}
	for _, s := range records.Samples {
		want.MeasuredSeconds += s.Seconds()
	}
	testkit.Equal(t, "coverage", scraped.Coverage(gpulog.Kernel, gpulog.Copy, gpulog.Graph), want, near)

	work := workByName(scraped)
	for name, want := range map[string]bool{"short": true, "mixed": true, "long": false, "graph 2, unsplit": false} {
		testkit.Equal(t, name+" is estimated", testkit.Present(t, "work", work, name).Estimated, want)
	}
	// About half of its samples are long ones, but only a tenth of its launches.
	testkit.Near(t, "the 85th percentile", work["mixed"].Durations.Quantile(0.85), 20e-6, 0.1)
	testkit.Near(t, "the 99th", work["mixed"].P99(), 200e-6, 0.1)
	testkit.Near(t, "the mean", work["mixed"].Mean(), 38e-6, 0.001)
}

func TestExactTimersCoverEverything(t *testing.T) {
	r := newRig(t, exporter.Options{})
	for range 3 {
		launch := gpulog.Work{Name: r.process.Intern("k"), End: second, Count: 1}
		r.work(launch, launch)
	}
	scraped := r.scrape()
	testkit.Equal(t, "coverage", scraped.Coverage(gpulog.Kernel),
		totals.Coverage{Launches: 6, TimedLaunches: 6, Seconds: 6, MeasuredSeconds: 6})
	testkit.Equal(t, "measured", sum(t, scraped, "gpu_kernel_measured_seconds_total"), 6)
}

func TestLaunchesWithoutATimeDoNotLowerAMean(t *testing.T) {
	r := newRig(t, exporter.Options{})
	check := func(what, name string, scraped totals.Totals) {
		t.Helper()
		w := testkit.Present(t, what, workByName(scraped), name)
		testkit.Equal(t, what, []any{w.Calls, w.Mean(), w.Estimated}, []any{10.0, 1.0, false})
	}

	r.work(r.estimated("light", 10, 0))
	testkit.Equal(t, "before any time", math.IsNaN(workByName(r.scrape())["light"].Mean()), true)
	r.sample("light", 1, time.Second)
	check("while they are queued", "light", r.scrape())

	exact := r.process.Intern("exact")
	neverTimed := r.estimated("light", 0, 0)
	neverTimed.Flags |= gpulog.Untimed
	neverTimed.Launch = 9
	r.Consume(&gpulog.Batch{Process: r.process, Status: gpulog.Status{Exit: gpulog.Unclean}, Work: []gpulog.Work{
		neverTimed,
		{Name: exact, Count: 1, End: second},
		{Name: exact, Count: 9, Flags: gpulog.Untimed | gpulog.Folded},
		whole(1, 1),
		{Kind: gpulog.Graph, Graph: 1, Count: 9, Flags: gpulog.Untimed | gpulog.Folded},
	}})
	for _, name := range []string{"light", "exact", "graph 1, unsplit"} {
		check(name+", after a kill", name, r.totals())
	}
	testkit.Equal(t, "untimed", sum(t, r.totals(), "gpu_exporter_untimed_launches_total"), 27)
	testkit.Equal(t, "records", r.totals().By("gpu_exporter_records_total", "kind"),
		counts{"sample": 1, "kernel": 1, "graph": 1})
}

func TestLaunchesThatComeBeforeTheirTimeFollowIt(t *testing.T) {
	r := newRig(t, exporter.Options{MaxKernels: 1})
	r.launch("minor", time.Microsecond)
	r.work(r.estimated("major", 5, 0), r.estimated("stuck", 1, 0))
	testkit.Equal(t, "before their time", r.launches(), counts{"minor": 1})

	r.sample("major", 5, time.Second)
	testkit.Equal(t, "with it", r.launches(), counts{"minor": 1, "major": 5, "other": 1})
}

func TestASampleSetsTheOccupancy(t *testing.T) {
	occupancyOf := func(b gpulog.Batch) float64 {
		r := newRig(t, exporter.Options{})
		var recorded testkit.Records
		testkit.Check(t, new(files.Reader).Read(testkit.Path("testdata", "v1", "two-graphs.gpulog.gz"), &recorded))
		for _, p := range recorded.Processes {
			if !p.IsMonitor() {
				b.Process = p // for the limits of its device
			}
		}
		r.Consume(&b)
		return sum(t, r.scrape(), "gpu_kernel_theoretical_occupancy_ratio")
	}

	launch := gpulog.Work{Name: 1, Count: 1, End: 1000, Block: [3]uint16{128, 1, 1}, Registers: 128}
	testkit.Equal(t, "exact", occupancyOf(gpulog.Batch{Work: []gpulog.Work{launch}}), 0.25)
	testkit.Equal(t, "light", occupancyOf(gpulog.Batch{Samples: []gpulog.Sample{{Work: launch, Weight: 9}}}), 0.25)
}

func TestProcessesByMode(t *testing.T) {
	r := newRig(t, exporter.Options{})
	for _, c := range []struct {
		status                  gpulog.Status
		light, exact, capturing float64
	}{
		{status: gpulog.Status{Capture: gpulog.Capturing, Light: 1}, light: 1, capturing: 1},
		{status: gpulog.Status{}, light: 1, capturing: 1}, // from the middle of a recording's batch
		{status: gpulog.Status{Capture: gpulog.Capturing}, exact: 1, capturing: 1},
		{status: gpulog.Status{Capture: gpulog.Paused, Light: 1}},
		{status: gpulog.Status{Capture: gpulog.Capturing, Light: 1, Exit: gpulog.Clean}},
	} {
		r.Consume(&gpulog.Batch{Process: r.process, Status: c.status})
		scraped := r.scrape()
		modes := scraped.By("gpu_workload_timed_processes", "mode")
		capturing := scraped.By("gpu_workload_processes", "timers")["capturing"]
		testkit.Equal(t, "light, exact and capturing",
			[]float64{modes["light"], modes["exact"], capturing}, []float64{c.light, c.exact, c.capturing})
	}
}

func TestAServerWithManyKernelsAndGraphsHasAboutAThousandSeries(t *testing.T) {
	r := newRig(t, exporter.Options{})
	for i := range uint32(500) {
		kernel := "k" + strconv.Itoa(int(i))
		r.work(r.estimated(kernel, 10, 0))
		r.sample(kernel, 10, time.Millisecond)

		r.list(i+1, map[string]uint32{kernel: 1})
		r.work(whole(i+1, 1))
		if i%2 == 0 {
			r.work(r.node(i+1, kernel, 1))
		}
	}

	const withOccupancy = 128 // which needs a device's facts
	series := withOccupancy
	for _, family := range testkit.Must(r.Gather())(t) {
		series += len(family.GetMetric())
	}
	if series > 1000 {
		t.Errorf("%d series", series)
	}
	t.Log(series, "series")
}

// In this recording from an H100, a flax model takes 100 steps. Exact timers gave the same counts, and 9.896 s.
func TestARealJobUnderLightTimers(t *testing.T) {
	r := newRig(t, exporter.Options{})
	testkit.Check(t, new(files.Reader).Read(testkit.Path("testdata", "v1", "light-flax.gpulog.gz"), r))

	all := r.totals()
	testkit.Equal(t, "kernels", sum(t, all, "gpu_kernel_launches_total"), 1400)
	testkit.Equal(t, "graphs", sum(t, all, "gpu_graph_launches_total"), 700)
	testkit.Equal(t, "timed launches", sum(t, all, "gpu_coverage_timed_launches_total"), 824)
	seconds := sum(t, all, "gpu_kernel_seconds_total") + sum(t, all, "gpu_graph_unsplit_seconds_total")
	testkit.Near(t, "seconds", seconds, 9.896, 0.01)
}
