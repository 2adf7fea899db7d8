//go:build cgo && linux

package bench

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/fake"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/source/demo"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

// BenchmarkSizing gives the series and bytes of a scrape, with each native histogram as one series.
func BenchmarkSizing(b *testing.B) {
	quiet := slog.New(slog.DiscardHandler)
	played, capped, node := exporter.New(exporter.Options{}), exporter.New(exporter.Options{}), prometheus.NewRegistry()
	testkit.Check(b, demo.Play(b.Context(), tracegen.NewRunner(played, tracegen.Builtin()...), false))
	p := gpulog.NewProcess(gpulog.Facts{"program": "w"})
	p.Devices[0] = hopper
	capped.Consume(&gpulog.Batch{Process: p, Work: launches(2e6, 10000, p.Intern)})
	monitor := device.New(device.Options{Library: fake.NewNode(8), Interval: 200 * time.Millisecond, Log: quiet})
	node.MustRegister(device.Collector(monitor, pods.Watch(b.Context(), nil, time.Second, quiet)))
	go monitor.Run(b.Context())
	time.Sleep(time.Second) // some readings need two samples
	for name, g := range map[string]prometheus.Gatherer{"the demo": played, "10000 kernels": capped, "8 mock GPUs": node} {
		b.Run(name, func(b *testing.B) {
			series, handler := 0, server.New(g, quiet)
			for _, f := range testkit.Must(g.Gather())(b) {
				series += len(f.GetMetric())
			}
			var answer *httptest.ResponseRecorder
			for b.Loop() {
				answer = httptest.NewRecorder()
				handler.ServeHTTP(answer, gzippedProtobuf(httptest.NewRequest(http.MethodGet, "/metrics", nil)))
			}
			b.ReportMetric(float64(series), "series")
			b.ReportMetric(float64(answer.Body.Len()), "bytes")
		})
	}
}
