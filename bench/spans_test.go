package bench

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

// discardingCollector returns the URL of a server that accepts any request and keeps nothing.
func discardingCollector(b *testing.B) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
	}))
	b.Cleanup(server.Close)
	return server.URL
}

// BenchmarkSpans takes a kernel's record to a collector. The baseline is OpenTelemetry's SDK.
func BenchmarkSpans(b *testing.B) {
	const count = 20000
	b.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", discardingCollector(b))
	batch := batchOfLaunches(count, usualKernels)

	b.Run("record to OTLP", func(b *testing.B) {
		timeItems(b, count, func() {
			bridge := otelbridge.New(b.Context(), otelbridge.Options{SpansPerSecond: -1})
			bridge.Consume(batch)
			testkit.Check(b, bridge.Close(b.Context()))
		})
	})

	b.Run("stock SDK", func(b *testing.B) {
		timeItems(b, count, func() { sendWithSDK(b, batch) })
	})

	b.Run("left out by the budget", func(b *testing.B) {
		const inDrainedBatch = 2500
		drained := &gpulog.Batch{Process: batch.Process, Work: batch.Work[:inDrainedBatch]}
		drained.Time = time.Now().UnixNano()

		bridge := otelbridge.New(b.Context(), otelbridge.Options{SpansPerSecond: 1})
		timeItems(b, inDrainedBatch, func() { bridge.Consume(drained) })
		testkit.Check(b, bridge.Close(b.Context()))
	})
}

// sendWithSDK sends spans like the bridge's, through the SDK's batch processor.
func sendWithSDK(b *testing.B, batch *gpulog.Batch) {
	client := testkit.Must(otlptracehttp.New(b.Context()))(b)
	provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(client, sdktrace.WithBlocking()))
	tracer := provider.Tracer("bench")

	for _, w := range batch.Work {
		name := batch.Process.Name(w.Name)
		attributes := trace.WithAttributes(
			attribute.String("gpu.kernel.name", name),
			attribute.String("gpu.kernel.grid", "64,1,1"),
			attribute.String("gpu.kernel.block", "256,1,1"),
			attribute.Int("gpu.kernel.registers", 32),
			attribute.Int("gpu.kernel.shared_bytes", 0),
			attribute.Int("gpu.stream", 0),
		)
		_, span := tracer.Start(b.Context(), name, trace.WithTimestamp(time.Unix(0, w.Start)), attributes)
		span.End(trace.WithTimestamp(time.Unix(0, w.End)))
	}
	testkit.Check(b, provider.Shutdown(b.Context()))
}
