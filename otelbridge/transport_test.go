package otelbridge_test

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	logspb "go.opentelemetry.io/proto/otlp/collector/logs/v1"
	tracespb "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

// failingRig returns a rig for a collector that takes no request whole. It checks that no exemplar comes of that.
func failingRig(t *testing.T, url, protocol string) *rig {
	var exemplars atomic.Int32
	t.Cleanup(func() { testkit.Equal(t, "exemplars of spans that were not taken", exemplars.Load(), 0) })

	o := otelbridge.Options{Sent: func(exporter.Exemplar) { exemplars.Add(1) }}
	return newRig(t, o, "OTEL_EXPORTER_OTLP_ENDPOINT="+url, "OTEL_EXPORTER_OTLP_PROTOCOL="+protocol)
}

func serveHTTP(t *testing.T, handler http.HandlerFunc) (url string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestACollectorThatHangsCostsOnlySpans(t *testing.T) {
	url := serveHTTP(t, func(http.ResponseWriter, *http.Request) { <-t.Context().Done() })
	r := failingRig(t, url, "http/protobuf")
	for range 400 {
		r.tick(gpulog.Batch{Work: r.kernels("k", 100, 0)})
	}
	testkit.Equal(t, "some did not fit in the queue", r.ledger.Count(budget.Spans, budget.QueueFull) > 0, true)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	testkit.Equal(t, "closing fails", r.bridge.Close(ended) != nil, true)
}

func TestACollectorThatRefuses(t *testing.T) {
	url := serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		// Only the error's type may make it a partial success.
		http.Error(w, "OTLP partial success: no (3 spans rejected)", http.StatusBadRequest)
	})
	r := failingRig(t, url, "http/protobuf")
	r.tick(gpulog.Batch{Work: r.kernels("k", 9, 0)})
	r.finish()

	testkit.Equal(t, "failed, with their window", r.ledger.Count(budget.Spans, budget.Failed), 10)
	testkit.Contains(t, r.said.String(), "The collector did not take all traces")
}

var (
	threeSpansRejected = &tracespb.ExportTraceServiceResponse{
		PartialSuccess: &tracespb.ExportTracePartialSuccess{RejectedSpans: 3, ErrorMessage: "(8 spans rejected)"},
	}
	oneLineRejected = &logspb.ExportLogsServiceResponse{
		PartialSuccess: &logspb.ExportLogsPartialSuccess{RejectedLogRecords: 1},
	}
)

func servePartialHTTP(t *testing.T) (url string) {
	bodies := map[string][]byte{
		"/v1/traces": testkit.Must(proto.Marshal(threeSpansRejected))(t),
		"/v1/logs":   testkit.Must(proto.Marshal(oneLineRejected))(t),
	}
	return serveHTTP(t, func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/x-protobuf")
		_, _ = w.Write(bodies[request.URL.Path])
	})
}

func servePartialGRPC(t *testing.T) (url string) {
	server := grpc.NewServer(grpc.UnknownServiceHandler(func(_ any, stream grpc.ServerStream) error {
		if method, _ := grpc.MethodFromServerStream(stream); strings.Contains(method, "LogsService") {
			return stream.SendMsg(oneLineRejected)
		}
		return stream.SendMsg(threeSpansRejected)
	}))

	listener := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return "http://" + listener.Addr().String()
}

// Each of the four exporters has its own type for a partial success.
func TestACollectorThatRejectsAPart(t *testing.T) {
	for protocol, serve := range map[string]func(*testing.T) string{
		"http/protobuf": servePartialHTTP,
		"grpc":          servePartialGRPC,
	} {
		t.Run(protocol, func(t *testing.T) {
			r := failingRig(t, serve(t), protocol)
			r.tick(gpulog.Batch{Work: r.kernels("k", 9, 0), Logs: []gpulog.Log{line(gpulog.Info, "hello", 0, 1)}})
			r.finish()

			testkit.Equal(t, "spans rejected", r.ledger.Count(budget.Spans, budget.Rejected), 3)
			testkit.Equal(t, "spans taken", r.ledger.Count(budget.Spans, ""), 7)
			testkit.Equal(t, "lines rejected", r.ledger.Count(budget.Logs, budget.Rejected), 1)
		})
	}
}

// silentClient is an otlptrace.Client whose collector never answers.
type silentClient struct{}

func (silentClient) Start(context.Context) error { return nil }
func (silentClient) Stop(context.Context) error  { return nil }

func (silentClient) UploadTraces(ctx context.Context, _ []*tracepb.ResourceSpans) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestCloseWaitsOnlyUntilItsDeadline(t *testing.T) {
	t.Setenv("OTEL_SDK_DISABLED", "true")
	synctest.Test(t, func(t *testing.T) {
		var ledger budget.Ledger
		bridge := otelbridge.New(t.Context(), otelbridge.Options{Spans: silentClient{}, Registerer: registryWith(&ledger)})
		bridge.Consume(&gpulog.Batch{Process: newProcess(), Work: []gpulog.Work{{End: 5, Count: 1}}})

		began := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
		defer cancel()
		testkit.Equal(t, "closing fails", bridge.Close(ctx) != nil, true)
		testkit.Equal(t, "after", time.Since(began), 5*time.Second)

		synctest.Wait()
		testkit.Equal(t, "failed, with their window", ledger.Count(budget.Spans, budget.Failed), 2)
	})
}

func TestBadSettings(t *testing.T) {
	for name, value := range map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT":        "collector:4317",
		"OTEL_EXPORTER_OTLP_TRACES_PROTOCOL": "http/json",
		"OTEL_TRACES_EXPORTER":               "zipkin",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, otelbridge.Options{}, name+"="+value)
			r.tick(gpulog.Batch{Work: r.kernels("k", 1, 0)})

			testkit.Equal(t, "traces", len(r.finish()), 0)
			testkit.Contains(t, r.said.String(), "Not sending traces", name)
		})
	}
}
