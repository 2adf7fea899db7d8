package exporter_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// coverage works out busy time the slow way, nanosecond by nanosecond.
type coverage map[string]map[int64]bool

func (c coverage) add(kind string, w gpulog.Work) {
	if c[kind] == nil {
		c[kind] = map[int64]bool{}
	}
	for ns := w.Start; ns < w.End; ns++ {
		c[kind][ns] = true
	}
}

func (c coverage) seconds() map[string]float64 {
	seconds := map[string]float64{}
	for kind, covered := range c {
		seconds[kind] = float64(len(covered)) / 1e9
	}
	return seconds
}

func TestBusyTimeIsTheUnion(t *testing.T) {
	halo := []*regexp.Regexp{regexp.MustCompile("^halo")}
	kernels := []struct{ name, kind string }{
		{name: "k", kind: "compute"},
		{name: "ncclDevKernel_Sum", kind: "communication"},
		{name: "halo_exchange", kind: "communication"},
	}

	for seed := range uint64(50) {
		direct := newRig(t, exporter.Options{Communication: halo})
		staged := newRig(t, exporter.Options{})
		sinks := gpulog.Sinks{direct, analysis.New(analysis.Options{Communication: halo}, staged)}

		random := rand.New(rand.NewPCG(seed, 0))
		p := newJob()
		want := coverage{}
		for range 20 {
			b := &gpulog.Batch{Process: p}
			for range random.IntN(20) {
				kernel := kernels[random.IntN(len(kernels))]
				start := random.Int64N(3000)
				w := gpulog.Work{Name: p.Intern(kernel.name), Start: start, End: start + 1 + random.Int64N(60), Count: 1}
				want.add(kernel.kind, w)
				b.Work = append(b.Work, w)
			}
			sinks.Consume(b)
		}

		for name, r := range map[string]*rig{"fed directly": direct, "behind a stage": staged} {
			got := r.scrape().By("gpu_workload_busy_seconds_total", "kind")
			testkit.Equal(t, name, got, want.seconds(), cmpopts.EquateApprox(1e-9, 0))
		}
	}
}

func TestMemoryOfSeveralProcesses(t *testing.T) {
	r := newRig(t, exporter.Options{})
	heldPeakAndProcesses := func() []float64 {
		scraped := r.scrape()
		return []float64{
			sum(t, scraped, "gpu_workload_allocated_bytes"),
			sum(t, scraped, "gpu_workload_allocated_peak_bytes"),
			sum(t, scraped, "gpu_workload_processes"),
		}
	}

	r.Consume(&gpulog.Batch{Process: r.process, Memory: []gpulog.Memory{{Bytes: 50, Peak: 50}, {Bytes: 10, Peak: 50}}})
	r.Consume(&gpulog.Batch{Process: newJob(), Memory: []gpulog.Memory{{Bytes: 7, Peak: 7}}})
	testkit.Equal(t, "both", heldPeakAndProcesses(), []float64{17, 57, 2})

	r.Consume(&gpulog.Batch{Process: r.process, Status: gpulog.Status{Exit: gpulog.Unclean}})
	testkit.Equal(t, "after one has died", heldPeakAndProcesses(), []float64{7, 57, 1})
}

func TestTheMonitorIsNoWorkload(t *testing.T) {
	r := newRig(t, exporter.Options{})
	monitor := gpulog.NewProcess(gpulog.MonitorFacts())
	r.Consume(&gpulog.Batch{Process: monitor, XIDs: []gpulog.XID{{Code: 79, Count: 1}}})
	testkit.Equal(t, "families", len(testkit.Must(r.Gather())(t)), 0)

	r.Consume(&gpulog.Batch{Process: monitor, Losses: []gpulog.Loss{{Records: 1, Reason: gpulog.Damaged}}})
	scraped := r.scrape()
	testkit.Equal(t, "its losses", sum(t, scraped, "gpu_exporter_records_dropped_total"), 1)
	testkit.Equal(t, "processes", scraped.By("gpu_workload_processes"), counts{})
}

// XIDs stand in for a new kind here, since a workload's batch never has any.
func TestAKindWithNoMetricsIsStillCounted(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.Consume(&gpulog.Batch{Process: gpulog.NewProcess(nil), XIDs: make([]gpulog.XID, 3), Notes: make([]gpulog.Note, 1)})
	testkit.Equal(t, "records", r.scrape().By("gpu_exporter_records_total", "kind"), counts{"xid": 3})
}

func TestKernelRecordsAllocateNothing(t *testing.T) {
	r := newRig(t, exporter.Options{})
	b := &gpulog.Batch{Process: r.process, Work: make([]gpulog.Work, 10000)}
	for i := range b.Work {
		name := r.process.Intern(strconv.Itoa(i % 256))
		b.Work[i] = gpulog.Work{Name: name, Start: int64(i), End: int64(2 * i), Count: 1}
	}

	r.Consume(b)
	// A batch takes about ten for its own labels. One for each name would be 256.
	if n := testing.AllocsPerRun(20, func() { r.Consume(b) }); n > 25 {
		t.Errorf("%g allocations for a batch of 10,000", n)
	}
}

// A recording that reached its cap at once holds only totals, and gives the same counters.
func TestCappedRecordingsKeepTotals(t *testing.T) {
	for _, path := range testkit.Must(filepath.Glob(testkit.Path("testdata", "v1", "*.gz")))(t) {
		var capped bytes.Buffer
		recorder := gpulog.NewRecorder(&capped, 1)
		whole := newRig(t, exporter.Options{MaxKernels: -1})
		testkit.Check(t, new(files.Reader).Read(path, gpulog.Sinks{whole, recorder}))
		testkit.Check(t, recorder.Close())

		folded := newRig(t, exporter.Options{MaxKernels: -1})
		testkit.Check(t, gpulog.Read(&capped, folded))

		got := folded.totals()
		want := whole.totals()
		for _, f := range catalog.Families() {
			needsEachRecord := strings.Contains(f.Name, "busy") || f.Name == "gpu_exporter_records_total"
			if f.Type == metric.Counter && !needsEachRecord {
				testkit.Equal(t, path+" "+f.Name, got.By(f.Name, f.Labels...), want.By(f.Name, f.Labels...),
					cmpopts.EquateApprox(1e-12, 0))
			}
		}
	}
}

func TestValues(t *testing.T) {
	r := newRig(t, exporter.Options{})
	testkit.Check(t, new(files.Reader).Read(testkit.Path("testdata", "v1", "gates.gpulog.gz"), r))
	scraped := r.totals()

	testkit.Equal(t, "counter", sum(t, scraped, "gpu_log_steps_total"), 3000)
	testkit.Equal(t, "gauge", sum(t, scraped, "gpu_log_last_value"), -1.5)
	testkit.Equal(t, "not finite", scraped.By("gpu_log_nonfinite_total", "name")["value"], 2)
	testkit.Equal(t, "errors", sum(t, scraped, "gpu_log_errors_total"), 2)

	mean := sum(t, scraped, "gpu_log_timer_seconds_total") / sum(t, scraped, "gpu_log_timer_calls_total")
	testkit.Equal(t, "a timer's mean, in tenths of a millisecond", math.Round(mean*1e4), 2)
}
