package exporter_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type rig struct {
	*exporter.Exporter
	t *testing.T
	p *gpulog.Process
}

func newRig(t *testing.T, o exporter.Options) *rig {
	return &rig{exporter.New(o), t, gpulog.NewProcess(gpulog.Facts{"program": "job"})}
}

func (r *rig) launch(name string, d time.Duration) {
	r.Consume(&gpulog.Batch{Process: r.p, Work: []gpulog.Work{{Name: r.p.Intern(name), End: int64(d), Count: 1}}})
}

func (r *rig) scrape() view.Totals {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(r)
	return view.NewTotals(testkit.Must(registry.Gather())(r.t))
}

func (r *rig) launches() map[string]float64 {
	return r.scrape().By("gpu_kernel_launches_total", "kernel")
}

func TestKernelsEarnSeriesByTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{MaxKernels: 2})
		for i := range 4 {
			r.launch("warm-up "+strconv.Itoa(i), time.Duration(i+1)*time.Millisecond)
		}
		testkit.Equal(t, "at first", r.launches(), map[string]float64{"warm-up 3": 1, "warm-up 2": 1, "other": 2})
		r.launch("hot", time.Second)
		r.launch("warm-up 2", 1)
		testkit.Equal(t, "the displaced one is still shown", r.launches(), map[string]float64{"warm-up 3": 1, "warm-up 2": 2, "hot": 1, "other": 2})
		r.launch("warm-up 2", time.Hour)
		testkit.Equal(t, "and stays as it was", r.launches(), map[string]float64{"warm-up 3": 1, "warm-up 2": 2, "hot": 1, "other": 3})
		time.Sleep(3 * time.Minute)
		testkit.Equal(t, "later", r.launches(), map[string]float64{"warm-up 3": 1, "hot": 1, "other": 3})
	})
}

func TestSeriesExpireOnlyAfterAScrape(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{Workload: "job"})
		testkit.Equal(t, "errors exist from zero", r.scrape().By("gpu_log_errors_total", "workload"), map[string]float64{"job": 0})
		r.launch("k", 1)
		time.Sleep(time.Hour)
		testkit.Equal(t, "never scraped", r.launches(), map[string]float64{"k": 1})
		time.Sleep(11 * time.Minute)
		testkit.Equal(t, "idle", r.launches(), map[string]float64{})
		testkit.Equal(t, "drops never expire", len(r.scrape().By("gpu_exporter_records_dropped_total", "reason")), int(gpulog.Reasons))
		r.launch("k", 1)
		testkit.Equal(t, "back again", r.launches(), map[string]float64{"k": 1})
	})
}

func TestAMillionHostileNames(t *testing.T) {
	r, n := newRig(t, exporter.Options{}), 0
	for range 20 {
		p := gpulog.NewProcess(gpulog.Facts{"GPULOG_WORKLOAD": "w\"\n\xff"})
		b := &gpulog.Batch{Process: p, Status: gpulog.Status{Exit: gpulog.Clean}}
		for range 50000 {
			n++
			b.Work = append(b.Work, gpulog.Work{Name: p.Intern("\x1b[2J\"\n\xc3" + strconv.Itoa(n)), End: 5, Count: 1})
		}
		r.Consume(b)
	}
	m := r.scrape()
	kernels := m.By("gpu_kernel_launches_total", "workload", "kernel")
	testkit.Equal(t, "series and total", []float64{float64(len(kernels)), m.By("gpu_kernel_launches_total")[""]}, []float64{129, 1e6})
	testkit.Equal(t, "a label", kernels[`w"\n\xff \x1b[2J"\n\xc31`], 1)
}

func TestBusyTimeIsTheUnion(t *testing.T) {
	for seed := range uint64(50) {
		random, r := rand.New(rand.NewPCG(seed, 0)), newRig(t, exporter.Options{Communication: []*regexp.Regexp{regexp.MustCompile("^halo")}})
		names, kinds := []string{"k", "ncclDevKernel_Sum", "halo_exchange"}, []string{"compute", "communication", "communication"}
		covered, want := map[string]bool{}, map[string]float64{}
		for range 20 {
			b := &gpulog.Batch{Process: r.p}
			for range random.IntN(20) {
				which, start := random.IntN(3), random.Int64N(3000)
				w := gpulog.Work{Name: r.p.Intern(names[which]), Start: start, End: start + 1 + random.Int64N(60), Count: 1}
				for ns := w.Start; ns < w.End; ns++ {
					if key := fmt.Sprint(kinds[which], ns); !covered[key] {
						covered[key], want[kinds[which]] = true, want[kinds[which]]+1e-9
					}
				}
				b.Work = append(b.Work, w)
			}
			r.Consume(b)
		}
		testkit.Equal(t, "busy", r.scrape().By("gpu_workload_busy_seconds_total", "kind"), want, cmpopts.EquateApprox(1e-9, 0))
	}
}

func TestMemoryOfSeveralProcesses(t *testing.T) {
	r, other := newRig(t, exporter.Options{}), gpulog.NewProcess(gpulog.Facts{"program": "job"})
	held := func() []float64 {
		m := r.scrape()
		return []float64{m.By("gpu_workload_allocated_bytes")[""], m.By("gpu_workload_allocated_peak_bytes")[""], m.By("gpu_workload_processes")[""]}
	}
	r.Consume(&gpulog.Batch{Process: r.p, Memory: []gpulog.Memory{{Bytes: 50, Peak: 50}, {Bytes: 10, Peak: 50}}})
	r.Consume(&gpulog.Batch{Process: other, Memory: []gpulog.Memory{{Bytes: 7, Peak: 7}}})
	testkit.Equal(t, "both", held(), []float64{17, 57, 2})
	r.Consume(&gpulog.Batch{Process: r.p, Status: gpulog.Status{Exit: gpulog.Unclean}})
	testkit.Equal(t, "after one has died", held(), []float64{7, 57, 1})
}

func TestKernelRecordsAllocateNothing(t *testing.T) {
	r := newRig(t, exporter.Options{})
	b := &gpulog.Batch{Process: r.p, Work: make([]gpulog.Work, 10000)}
	for i := range b.Work {
		b.Work[i] = gpulog.Work{Name: r.p.Intern(strconv.Itoa(i % 256)), Start: int64(i), End: int64(2 * i), Count: 1}
	}
	r.Consume(b)
	if n := testing.AllocsPerRun(20, func() { r.Consume(b) }); n > 10 {
		t.Errorf("%g allocations for a batch of 10,000", n)
	}
}

func TestExemplars(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.launch("k", time.Second)
	r.Link(exporter.Exemplar{Workload: "job", Kernel: "k", TraceID: "ab", SpanID: "cd", Duration: time.Second})
	registry := prometheus.NewRegistry()
	registry.MustRegister(r)
	var found []string
	for _, f := range testkit.Must(registry.Gather())(t) {
		if m := f.GetMetric()[0]; m.GetCounter().GetExemplar() != nil || len(m.GetHistogram().GetExemplars()) > 0 {
			found = append(found, f.GetName())
		}
	}
	testkit.Equal(t, "families with one", found, []string{"gpu_kernel_duration_seconds", "gpu_kernel_seconds_total"})
	testkit.Equal(t, "problems", len(testkit.Must(testutil.GatherAndLint(registry))(t)), 0)
}

// A recording that reached its cap at once holds only totals, and gives the same counters.
func TestCappedRecordingsKeepTotals(t *testing.T) {
	for _, path := range testkit.Must(filepath.Glob(testkit.Path("testdata", "v1", "*.gz")))(t) {
		var capped bytes.Buffer
		whole, folded, recorder := newRig(t, exporter.Options{MaxKernels: -1}), newRig(t, exporter.Options{MaxKernels: -1}), gpulog.NewRecorder(&capped, 1)
		testkit.Check(t, new(files.Reader).Read(path, gpulog.Sinks{whole, recorder}))
		testkit.Check(t, recorder.Close())
		testkit.Check(t, gpulog.Read(&capped, folded))
		got, want := folded.scrape(), whole.scrape()
		for _, f := range whole.Families() {
			if f.Type == metric.Counter && !strings.Contains(f.Name, "busy") && f.Name != "gpu_exporter_records_total" {
				testkit.Equal(t, path+" "+f.Name, got.By(f.Name, f.Labels...), want.By(f.Name, f.Labels...), cmpopts.EquateApprox(1e-12, 0))
			}
		}
	}
}

func TestValues(t *testing.T) {
	r := newRig(t, exporter.Options{})
	testkit.Check(t, new(files.Reader).Read(testkit.Path("testdata", "v1", "gates.gpulog.gz"), r))
	m := r.scrape()
	testkit.Equal(t, "counter, gauge, not finite, errors", []float64{
		m.By("gpu_log_steps_total")[""], m.By("gpu_log_last_value")[""], m.By("gpu_log_nonfinite_total", "name")["value"], m.By("gpu_log_errors_total")[""],
	}, []float64{3000, -1.5, 2, 2})
	testkit.Equal(t, "a section lasts", math.Round(m.By("gpu_log_timer_seconds_total")[""]/m.By("gpu_log_timer_calls_total")[""]*1e4), 2)
}

func Example() {
	metrics := exporter.New(exporter.Options{})
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics)

	// A real program hands metrics to gpulog.Folder.Run.
	p := gpulog.NewProcess(gpulog.Facts{"program": "solver"})
	metrics.Consume(&gpulog.Batch{Process: p, Work: []gpulog.Work{{Name: p.Intern("_Z4stepPf"), End: 2e6, Count: 1}}})

	families, _ := registry.Gather()
	for _, f := range families {
		if f.GetName() == "gpu_kernel_seconds_total" {
			fmt.Println(f.GetMetric()[0].GetLabel()[0].GetValue(), f.GetMetric()[0].GetCounter().GetValue())
		}
	}
	// Output: step(float*) 0.002
}
