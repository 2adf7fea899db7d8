package exporter_test

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/codes"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type counts = map[string]float64

func TestKernelsEarnSeriesByTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{MaxKernels: 2})
		for i := range 4 {
			r.launch("warm-up "+strconv.Itoa(i), time.Duration(i+1)*time.Millisecond)
		}
		testkit.Equal(t, "at first", r.launches(), counts{"warm-up 3": 1, "warm-up 2": 1, "other": 2})

		r.launch("hot", time.Second)
		r.launch("warm-up 2", 1)
		testkit.Equal(t, "the displaced one is still shown", r.launches(),
			counts{"warm-up 3": 1, "warm-up 2": 2, "hot": 1, "other": 2})

		r.launch("hot", time.Second)
		r.launch("warm-up 2", 1)
		testkit.Equal(t, "and stays as it was", r.launches(), counts{"warm-up 3": 1, "warm-up 2": 2, "hot": 2, "other": 3})

		r.launch("warm-up 2", time.Hour)
		testkit.Equal(t, "until it returns", r.launches(), counts{"warm-up 3": 1, "warm-up 2": 3, "hot": 2, "other": 3})

		time.Sleep(3 * time.Minute)
		testkit.Equal(t, "later", r.launches(), counts{"warm-up 2": 3, "hot": 2, "other": 3})
		testkit.Equal(t, "totals", r.totals().By("gpu_kernel_launches_total", "kernel"),
			counts{"warm-up 2": 4, "hot": 2, "other": 3})
	})
}

// launchMany launches kernels with names of their own, once each.
func (r *rig) launchMany(prefix string, n int, d time.Duration) {
	b := &gpulog.Batch{Process: r.process}
	for i := range n {
		b.Work = append(b.Work, gpulog.Work{Name: r.process.Intern(prefix + strconv.Itoa(i)), End: int64(d), Count: 1})
	}
	r.Consume(b)
}

func TestAHotKernelHasASeriesWhateverCameBefore(t *testing.T) {
	for name, before := range map[string]func(*rig){
		"many trials, and no scrape": func(r *rig) { r.launchMany("trial", 20_000, time.Microsecond) },
		"two changes of phase": func(r *rig) {
			r.launchMany("load", 250, time.Second)
			r.scrape()
			r.launchMany("warm-up", 250, 5*time.Second)
			r.scrape()
		},
		"many that stay in use": func(r *rig) {
			r.launchMany("small", 5000, time.Microsecond)
			r.scrape()
			r.launchMany("small", 5000, time.Microsecond)
		},
	} {
		r := newRig(t, exporter.Options{})
		before(r)
		r.launch("hot", 2*time.Millisecond)
		testkit.Equal(t, name, r.launches()["hot"], 1)
	}
}

// Each of its launches is lighter than any other kernel's, and new names never stop.
func TestAHotKernelOfTinyLaunchesSurvivesEvictions(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.launchMany("large", 600, time.Millisecond)
	for round := range 100 {
		r.launchMany("round "+strconv.Itoa(round)+" ", 600, 10*time.Microsecond)
		for range 70 {
			r.launch("hot", 9500*time.Nanosecond)
		}
	}
	testkit.Near(t, "launches in the totals", r.totals().By("gpu_kernel_launches_total", "kernel")["hot"], 7000, 0.1)
	testkit.Near(t, "launches in its series", r.launches()["hot"], 7000, 0.1)
}

// What evicted kernels missed before a scrape must not count against those that come after it.
func TestAHotKernelOfAQuietIntervalAfterABusyOne(t *testing.T) {
	r := newRig(t, exporter.Options{})
	for range 20 {
		r.launchMany("k", 5000, time.Second)
	}
	r.scrape()

	r.launch("hot", time.Millisecond)
	r.launchMany("k", 5000, time.Microsecond)
	testkit.Equal(t, "launches", r.launches()["hot"], 1)
}

func TestAJobsLastScrapeDisplacesNoneOfItsKernels(t *testing.T) {
	r := newRig(t, exporter.Options{})
	step := func() {
		r.launchMany("long", 128, time.Second)
		r.launchMany("short", 100, time.Microsecond)
	}
	step()
	r.scrape()
	step()
	r.end(gpulog.Clean)
	testkit.Equal(t, "series", len(r.launches()), 129)
}

func TestSeriesExpireOnlyAfterAScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{Workload: "job"})
		testkit.Equal(t, "errors exist from zero", r.scrape().By("gpu_log_errors_total", "workload"), counts{"job": 0})

		r.launch("k", 1)
		time.Sleep(time.Hour)
		testkit.Equal(t, "never scraped", r.launches(), counts{"k": 1})

		time.Sleep(11 * time.Minute)
		testkit.Equal(t, "idle", r.launches(), counts{})
		drops := r.scrape().By("gpu_exporter_records_dropped_total", "reason")
		testkit.Equal(t, "drops never expire", len(drops), int(codes.Reasons))

		r.launch("k", 1)
		testkit.Equal(t, "back again", r.launches(), counts{"k": 1})
	})
}

func TestAFloodOfHostileNames(t *testing.T) {
	r := newRig(t, exporter.Options{})
	n := 0
	for range 4 {
		p := gpulog.NewProcess(gpulog.Facts{"GPULOG_WORKLOAD": "w\"\n\xff"})
		b := &gpulog.Batch{Process: p, Status: gpulog.Status{Exit: gpulog.Clean}}
		for range 50000 {
			n++
			b.Work = append(b.Work, gpulog.Work{Name: p.Intern("\x1b[2J\"\n\xc3" + strconv.Itoa(n)), End: 5, Count: 1})
		}
		b.Work[0].End = int64(time.Second)
		r.Consume(b)
	}

	scraped := r.scrape()
	kernels := scraped.By("gpu_kernel_launches_total", "workload", "kernel")
	testkit.Equal(t, "series", len(kernels), 129)
	testkit.Equal(t, "total", sum(t, scraped, "gpu_kernel_launches_total"), 200_000)
	testkit.Equal(t, "a label", kernels[`w"\n\xff \x1b[2J"\n\xc31`], 1)
}

func TestExemplars(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.launch("k", time.Second)
	r.Link(exporter.Exemplar{Workload: "job", Kernel: "k", TraceID: "ab", SpanID: "cd", Duration: time.Second})
	registry := prometheus.NewRegistry()
	registry.MustRegister(r)

	var found []string
	for _, family := range testkit.Must(registry.Gather())(t) {
		m := family.GetMetric()[0]
		if m.GetCounter().GetExemplar() != nil || len(m.GetHistogram().GetExemplars()) > 0 {
			found = append(found, family.GetName())
		}
	}
	testkit.Equal(t, "families with one", found, []string{"gpu_kernel_duration_seconds", "gpu_kernel_seconds_total"})
	testkit.Equal(t, "problems", len(testkit.Must(testutil.GatherAndLint(registry))(t)), 0)
}
