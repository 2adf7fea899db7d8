package pipeline

import (
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// workloadFigures returns the workloads' counters, and the buckets of their histograms, by series.
func workloadFigures(m *metrics) (counters map[string]float64, buckets map[string]string) {
	ofWorkloads := map[string]bool{}
	for _, family := range catalog.Families() {
		ofWorkloads[family.Name] = family.Name != "gpu_exporter_records_total" // memory keeps only its last record
	}

	counters = map[string]float64{}
	buckets = map[string]string{}
	for _, family := range jobFamilies(m.totals()) {
		for _, series := range family.GetMetric() {
			key := fmt.Sprint(family.GetName(), series.GetLabel())
			switch h := series.GetHistogram(); {
			case !ofWorkloads[family.GetName()]:
			case h != nil:
				buckets[key] = fmt.Sprint(h.GetZeroCount(), h.PositiveSpan, h.PositiveDelta, h.NegativeSpan, h.NegativeDelta)
			case family.GetName() == "gpu_graph_kernel_seconds_total": // each process rounds its parts to nanoseconds
				counters[key] = math.Round(metric.Value(series) * 1e6)
			case family.GetType() == metric.Counter:
				counters[key] = metric.Value(series)
			}
		}
	}
	return counters, buckets
}

// capRecording replays some files into a recording that is at its cap from the start. It returns the metrics of that
// replay, and those that the recording gives.
func capRecording(t *testing.T, inputs ...string) (live, read *metrics) {
	options := exporter.Options{MaxKernels: -1, Expiry: -1}
	f := Files{RecordPath: filepath.Join(t.TempDir(), "r"), MaxRecordSize: 1}
	testkit.Check(t, f.Open())
	p := New(Options{Metrics: options, Files: f}, slog.New(slog.DiscardHandler))
	testkit.Check(t, p.Replay(inputs))
	for range 3 {
		status := gpulog.Status{Capture: gpulog.Unavailable, Exit: gpulog.Unclean}
		p.Consume(&gpulog.Batch{Process: gpulog.NewProcess(gpulog.Facts{}), Status: status})
	}
	testkit.Check(t, p.Close(time.Minute))

	read = newMetrics(options)
	testkit.Check(t, new(files.Reader).Read(f.RecordPath, analyse(options, read.sinks()...)))
	return p.metrics, read
}

func TestACappedRecordingGivesTheLiveCountersAndHistograms(t *testing.T) {
	inputs := testkit.Must(filepath.Glob(testkit.Path("testdata", "v1", "*.gz")))(t)
	for _, input := range append(inputs, testkit.LightRecording(t)) {
		if strings.HasPrefix(filepath.Base(input), "probes") { // their results need each event
			continue
		}
		live, read := capRecording(t, input, input)
		wantCounters, wantBuckets := workloadFigures(live)
		counters, buckets := workloadFigures(read)
		testkit.Equal(t, input+": counters", counters, wantCounters, cmpopts.EquateApprox(1e-12, 0))
		testkit.Equal(t, input+": buckets", buckets, wantBuckets)
	}
}

// The job waits 7.6 s for Inductor's workers to end.
func TestACappedRecordingLeavesTheShutdownOutOfIdleTime(t *testing.T) {
	live, read := capRecording(t, testkit.Path("tracegen", "testdata", "probes-triton.gpulog.gz"))
	want := totals.New(jobFamilies(live.totals()))
	got := totals.New(jobFamilies(read.totals()))

	testkit.Near(t, "elapsed time", got.By("gpu_workload_elapsed_seconds_total")[""], 18.54, 1e-4)
	const idle = "gpu_workload_idle_seconds_total"
	testkit.Equal(t, "idle time", got.By(idle, "reason"), want.By(idle, "reason"), cmpopts.EquateApprox(1e-6, 0))
}
