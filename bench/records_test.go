package bench

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// baselineHistograms returns client_golang's equivalent of the exporter's histograms of kernel durations.
func baselineHistograms() *prometheus.HistogramVec {
	options := prometheus.HistogramOpts{
		Name:                           "gpu_kernel_duration_seconds",
		NativeHistogramBucketFactor:    1.1,
		NativeHistogramMaxBucketNumber: 160,
	}
	return prometheus.NewHistogramVec(options, []string{"workload", "kernel"})
}

func seconds(w *gpulog.Work) float64 {
	return float64(w.Duration()) / 1e9
}

// BenchmarkKernels takes a kernel's record to its histogram. The baseline is client_golang's Observe alone.
func BenchmarkKernels(b *testing.B) {
	const (
		inRing      = 30000
		inRecording = 10 * inRing
	)
	writer, folder := openRing(b)
	work := launches(inRing, usualKernels, writer.Name)
	recording := recordingOfLaunches(b, inRecording)
	metrics := exporter.New(exporter.Options{MaxKernels: usualKernels})

	histograms := baselineHistograms()
	observers := make([]prometheus.Observer, 1+usualKernels) // by the id of a name, which starts at 1
	for id := range observers {
		observers[id] = histograms.WithLabelValues("w", strconv.Itoa(id))
	}

	// The three take turns, so that a change in the machine's load does not upset their ratios.
	var fromRing, fromRecording, baseline time.Duration
	for b.Loop() {
		advance(work)
		writer.Write(&gpulog.Batch{Work: work})

		fromRing += timeOf(func() { folder.Drain(metrics) })
		fromRecording += timeOf(func() {
			uncapped := exporter.New(exporter.Options{MaxKernels: -1})
			testkit.Check(b, gpulog.Read(bytes.NewReader(recording), uncapped))
		})
		baseline += timeOf(func() {
			for i := range work {
				observers[work[i].Name].Observe(seconds(&work[i]))
			}
		})
	}
	reportPerItem(b, fromRing, inRing, "ns/from-ring")
	reportPerItem(b, fromRecording, inRecording, "ns/from-recording")
	reportPerItem(b, baseline, inRing, "ns/stock-Observe")
}

// BenchmarkValues takes a value that a kernel logged from the ring to its histogram.
func BenchmarkValues(b *testing.B) {
	const (
		warps    = 10000
		warpSize = 32
	)
	site := &gpulog.Site{
		ID:     1,
		Kind:   gpulog.Value,
		Format: "residual",
		Fields: []gpulog.Field{{Type: gpulog.Float32, Count: 1}},
	}
	fullWarp := gpulog.Origin{Mask: math.MaxUint32, Words: 1}

	batch := &gpulog.Batch{}
	for range warps {
		values := make([]uint64, warpSize)
		for i := range values {
			values[i] = uint64(math.Float32bits(float32(rand.NormFloat64())))
		}
		batch.Logs = append(batch.Logs, gpulog.Log{Site: site, Origin: fullWarp, Data: values})
	}

	writer, folder := openRing(b)
	metrics := exporter.New(exporter.Options{})
	timePreparedItems(b, warps*warpSize, func() { writer.Write(batch) }, func() { folder.Drain(metrics) })
}
