package exporter_test

import (
	"math"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// start makes a new process of a workload the rig's own.
func (r *rig) start(workload string) {
	r.process = gpulog.NewProcess(gpulog.Facts{"GPULOG_WORKLOAD": workload})
}

func (r *rig) end(exit gpulog.Exit) {
	r.Consume(&gpulog.Batch{Process: r.process, Status: gpulog.Status{Exit: exit}})
}

func (r *rig) runJobs(n int) {
	for i := range n {
		r.start("job " + strconv.Itoa(i))
		r.launch("k", time.Second)
		r.end(gpulog.Clean)
	}
}

func TestEndedWorkloadsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{})
		r.runJobs(3)
		time.Sleep(time.Hour)
		testkit.Equal(t, "not before a scrape", r.launches(), counts{"k": 3})

		time.Sleep(11 * time.Minute)
		testkit.Equal(t, "families", len(testkit.Must(r.Gather())(t)), 0)
		testkit.Equal(t, "totals", r.totals().By("gpu_kernel_launches_total", "workload"),
			counts{"job 0": 1, "job 1": 1, "job 2": 1})
	})
}

func TestEndedWorkloadsGiveUpTheirPlaces(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.runJobs(1000)
	r.start("production")
	r.launch("k", time.Hour)

	launched := r.scrape().By("gpu_workload_kernel_launches_total", "workload")
	testkit.Equal(t, "the new one", launched["production"], 1)
	testkit.Equal(t, "the last that ended", launched["job 999"], 1)
	testkit.Equal(t, "those that no scrape saw in time", launched["other"], 1000-127)
	testkit.Equal(t, "totals", sum(t, r.totals(), "gpu_kernel_launches_total"), 1001)
}

func TestRunningWorkloadsPastTheCapShareAName(t *testing.T) {
	r := newRig(t, exporter.Options{MaxKernels: 2})
	shed := quota.ShedSoFar(quota.Series)
	for _, name := range []string{"a", "b", "c", "d"} {
		r.start(name)
		r.launch("k", 1)
	}
	testkit.Equal(t, "processes", r.scrape().By("gpu_workload_processes", "workload"), counts{"a": 1, "b": 1, "other": 2})
	testkit.Equal(t, "shed", quota.ShedSoFar(quota.Series)-shed, 2)
}

func TestProcessesThatStillRunAtTheEndAreCounted(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.end(gpulog.Detached)
	testkit.Equal(t, "unfinished", sum(t, r.totals(), "gpu_exporter_unfinished_processes_total"), 1)
}

// log writes one value at a site.
func (r *rig) log(kind gpulog.SiteKind, name string, value float64) {
	site := &gpulog.Site{Format: name, Kind: kind, Fields: []gpulog.Field{{Type: gpulog.Float64, Count: 1}}}
	record := gpulog.Log{Site: site, Origin: gpulog.Origin{Mask: 1, Words: 1}, Data: []uint64{math.Float64bits(value)}}
	r.Consume(&gpulog.Batch{Process: r.process, Logs: []gpulog.Log{record}})
}

func TestAGaugeLastsAsLongAsItsProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{})
		gauges := func() counts { return r.scrape().By("gpu_log_last_value", "name") }

		first := r.process
		r.log(gpulog.Gauge, "loss", 1)
		r.process = newJob()
		r.log(gpulog.Gauge, "loss", 2)
		testkit.Equal(t, "the later", gauges(), counts{"loss": 2})

		time.Sleep(time.Hour)
		testkit.Equal(t, "past the expiry", gauges(), counts{"loss": 2})

		r.end(gpulog.Unclean)
		testkit.Equal(t, "that of the process that is left", gauges(), counts{"loss": 1})

		r.process = first
		r.end(gpulog.Clean)
		testkit.Equal(t, "with no process", gauges(), counts{})
		testkit.Equal(t, "totals", r.totals().By("gpu_log_last_value", "name"), counts{"loss": 2})
	})
}

func TestANameWithNaNsDisplacesThoseWithNone(t *testing.T) {
	r := newRig(t, exporter.Options{})
	for i := range 100 {
		r.log(gpulog.Value, "fine "+strconv.Itoa(i), 1)
	}
	r.scrape()
	r.log(gpulog.Value, "loss", math.NaN())
	testkit.Equal(t, "NaNs", r.scrape().By("gpu_log_nonfinite_total", "name")["loss"], 1)
}

func TestWithNoMemoryTotalsStayExact(t *testing.T) {
	quota.SetPool(1)
	defer quota.SetPool(0)
	before := quota.Held(quota.Series)

	r := newRig(t, exporter.Options{MaxKernels: -1})
	for round := range 30 {
		r.launchMany(strconv.Itoa(round)+" ", 1000, time.Microsecond)
	}
	r.launch("hot", time.Second)

	testkit.Equal(t, "the hot one", r.launches()["hot"], 1)
	testkit.Equal(t, "series", sum(t, r.scrape(), "gpu_kernel_launches_total"), 30_001)
	testkit.Equal(t, "totals", sum(t, r.totals(), "gpu_kernel_launches_total"), 30_001)
	if held := quota.Held(quota.Series) - before; held > 4<<20 {
		t.Errorf("it holds %d bytes", held)
	}
}
