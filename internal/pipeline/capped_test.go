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

func TestACappedRecordingGivesTheLiveCountersAndHistograms(t *testing.T) {
	options := exporter.Options{MaxKernels: -1, Expiry: -1}
	inputs := testkit.Must(filepath.Glob(testkit.Path("testdata", "v1", "*.gz")))(t)
	for _, input := range append(inputs, testkit.LightRecording(t)) {
		if strings.HasPrefix(filepath.Base(input), "probes") { // their results need each event
			continue
		}
		f := Files{RecordPath: filepath.Join(t.TempDir(), "r"), MaxRecordSize: 1}
		testkit.Check(t, f.Open())
		live := New(Options{Metrics: options, Files: f}, slog.New(slog.DiscardHandler))
		testkit.Check(t, live.Replay([]string{input, input}))
		for range 3 {
			status := gpulog.Status{Capture: gpulog.Unavailable, Exit: gpulog.Unclean}
			live.Consume(&gpulog.Batch{Process: gpulog.NewProcess(gpulog.Facts{}), Status: status})
		}
		testkit.Check(t, live.Close(time.Minute))

		read := newMetrics(options)
		testkit.Check(t, new(files.Reader).Read(f.RecordPath, analyse(options, read.sinks()...)))

		wantCounters, wantBuckets := workloadFigures(live.metrics)
		counters, buckets := workloadFigures(read)
		testkit.Equal(t, input+": counters", counters, wantCounters, cmpopts.EquateApprox(1e-12, 0))
		testkit.Equal(t, input+": buckets", buckets, wantBuckets)
	}
}
