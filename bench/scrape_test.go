package bench

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

// askLikePrometheus makes a request ask for gzipped protobuf, as a server with native histograms on does.
func askLikePrometheus(request *http.Request) {
	request.Header.Set("Accept", string(expfmt.NewFormat(expfmt.TypeProtoDelim)))
	request.Header.Set("Accept-Encoding", "gzip")
}

func scrapeHandler(handler http.Handler, response http.ResponseWriter) {
	request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	askLikePrometheus(request)
	handler.ServeHTTP(response, request)
}

// BenchmarkScrape has 10,000 kernels. The baseline is client_golang with the same families, histograms among them.
func BenchmarkScrape(b *testing.B) {
	process := newProcess() // with no device, so that there is no occupancy
	batch := &gpulog.Batch{Process: process, Work: launches(2e6, 10000, process.Intern)}

	metrics := exporter.New(exporter.Options{MaxKernels: -1})
	metrics.Consume(batch)

	for name, handler := range map[string]http.Handler{
		"ours":  server.New(server.Both(metrics, prometheus.NewRegistry()), slog.New(slog.DiscardHandler)),
		"stock": promhttp.HandlerFor(baselineRegistry(batch), promhttp.HandlerOpts{}),
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				scrapeHandler(handler, &httptest.ResponseRecorder{}) // with no Body, it keeps nothing
			}
		})
	}
}

func baselineRegistry(batch *gpulog.Batch) *prometheus.Registry {
	labels := []string{"workload", "kernel"}
	counts := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "gpu_kernel_launches_total"}, labels)
	times := prometheus.NewCounterVec(prometheus.CounterOpts{Name: "gpu_kernel_seconds_total"}, labels)
	histograms := baselineHistograms()

	for i := range batch.Work {
		w := &batch.Work[i]
		kernel := batch.Process.Name(w.Name)
		counts.WithLabelValues("w", kernel).Inc()
		times.WithLabelValues("w", kernel).Add(seconds(w))
		histograms.WithLabelValues("w", kernel).Observe(seconds(w))
	}

	registry := prometheus.NewRegistry()
	registry.MustRegister(counts, times, histograms)
	return registry
}
