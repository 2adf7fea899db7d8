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

		r.launch("warm-up 2", time.Hour)
		testkit.Equal(t, "and stays as it was", r.launches(), counts{"warm-up 3": 1, "warm-up 2": 2, "hot": 1, "other": 3})

		time.Sleep(3 * time.Minute)
		testkit.Equal(t, "later", r.launches(), counts{"warm-up 3": 1, "hot": 1, "other": 3})
	})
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

func TestAMillionHostileNames(t *testing.T) {
	r := newRig(t, exporter.Options{})
	n := 0
	for range 20 {
		p := gpulog.NewProcess(gpulog.Facts{"GPULOG_WORKLOAD": "w\"\n\xff"})
		b := &gpulog.Batch{Process: p, Status: gpulog.Status{Exit: gpulog.Clean}}
		for range 50000 {
			n++
			b.Work = append(b.Work, gpulog.Work{Name: p.Intern("\x1b[2J\"\n\xc3" + strconv.Itoa(n)), End: 5, Count: 1})
		}
		r.Consume(b)
	}

	scraped := r.scrape()
	kernels := scraped.By("gpu_kernel_launches_total", "workload", "kernel")
	testkit.Equal(t, "series", len(kernels), 129)
	testkit.Equal(t, "total", sum(t, scraped, "gpu_kernel_launches_total"), 1e6)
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
