//go:build cgo && linux

package bench

import (
	"log/slog"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/demo"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// BenchmarkSizing gives the series and bytes of a scrape, with each native histogram as one series.
func BenchmarkSizing(b *testing.B) {
	played := exporter.New(exporter.Options{})
	testkit.Must(demo.Start(analysis.New(analysis.Options{}, played)))(b)

	capped := exporter.New(exporter.Options{})
	capped.Consume(batchOfLaunches(2e6, 10000))

	node := fake.Monitor(b, fake.NewNode(8), fake.Options{})
	time.Sleep(time.Second) // some readings need two samples

	b.Run("the demo", func(b *testing.B) { reportSize(b, played) })
	b.Run("10000 kernels", func(b *testing.B) { reportSize(b, capped) })
	b.Run("8 mock GPUs", func(b *testing.B) { reportSize(b, node) })
}

func reportSize(b *testing.B, gatherer prometheus.Gatherer) {
	series := 0
	for _, family := range testkit.Must(gatherer.Gather())(b) {
		series += len(family.GetMetric())
	}

	handler := server.New(gatherer, slog.New(slog.DiscardHandler))
	var response *httptest.ResponseRecorder
	for b.Loop() {
		response = httptest.NewRecorder()
		scrapeHandler(handler, response)
	}
	b.ReportMetric(float64(series), "series")
	b.ReportMetric(float64(response.Body.Len()), "bytes")
}
