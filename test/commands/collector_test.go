package commands

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	logspb "go.opentelemetry.io/proto/otlp/logs/v1"
	metricspb "go.opentelemetry.io/proto/otlp/metrics/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// hexID matches an id in OTLP's JSON, which has them in hex where protobuf's has base64.
var hexID = regexp.MustCompile(`Id":"[0-9a-f]+`)

// decode reads a line of OTLP's JSON into whichever of the messages it fits.
func decode(t *testing.T, line string, into ...proto.Message) {
	const key = `Id":"`
	line = hexID.ReplaceAllStringFunc(line, func(match string) string {
		id := testkit.Must(hex.DecodeString(strings.TrimPrefix(match, key)))(t)
		return key + base64.StdEncoding.EncodeToString(id)
	})
	for _, message := range into {
		testkit.Check(t, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal([]byte(line), message))
	}
}

const collectorConfig = `
receivers: {otlp: {protocols: {%s: {endpoint: %q}}}}
exporters: {file: {path: %q}}
service:
  telemetry: {metrics: {level: none}}
  pipelines: {traces: &all {receivers: [otlp], exporters: [file]}, logs: *all, metrics: *all}`

func TestARealCollectorGetsAllThreeSignals(t *testing.T) {
	for protocol, receiver := range map[string]string{"grpc": "grpc", "http/protobuf": "http"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			address := testkit.Address(t)
			written := testkit.File(t, "written.json", "")
			config := testkit.File(t, "config.yaml", fmt.Sprintf(collectorConfig, receiver, address, written))
			collector := testkit.Start(t, exec.Command(testkit.Program(t, "otelcol"), "--config", config))
			collector.Await(t, "Everything is ready")

			env := []string{
				"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + address,
				"OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol,
				"OTEL_METRICS_EXPORTER=otlp",
				"OTEL_RESOURCE_ATTRIBUTES=k8s.pod.name=p",
			}
			replay := e2e.Command(t, env, "replay", "--once", fixture("graph-error"), fixture("basics"))
			testkit.Equal(t, "what replay says", testkit.Output(t, replay), "")
			collector.Stop(syscall.SIGTERM)

			got, sums := readCollected(t, written)
			testkit.Equal(t, "graph launches", sums["gpu_graph_launches_total"], 4500)
			testkit.Equal(t, "errors", sums["gpu_log_errors_total"], 1)
			checkSpans(t, got)
			checkTheErrorsLine(t, got)
		})
	}
}

// readCollected returns the spans and logs that a collector wrote, and the sum of each counter.
func readCollected(t *testing.T, path string) (*testkit.Collector, map[string]float64) {
	got := &testkit.Collector{}
	sums := map[string]float64{}
	for line := range strings.Lines(testkit.ReadFile(t, path)) {
		var traces tracepb.TracesData
		var logs logspb.LogsData
		var metrics metricspb.MetricsData
		decode(t, line, &traces, &logs, &metrics)

		got.Add(&traces, &logs)
		for _, resource := range metrics.GetResourceMetrics() {
			for _, m := range resource.GetScopeMetrics()[0].GetMetrics() {
				for _, point := range m.GetSum().GetDataPoints() {
					sums[m.GetName()] += point.GetAsDouble()
				}
			}
		}
	}
	return got, sums
}

// checkSpans wants a span for all timed work in the recordings, and every span's parent.
func checkSpans(t *testing.T, got *testkit.Collector) {
	type interval struct{ start, end int64 }
	intervals := map[interval]bool{}
	for _, s := range got.Spans {
		intervals[interval{start: int64(s.GetStartTimeUnixNano()), end: int64(s.GetEndTimeUnixNano())}] = true
		if parent := s.GetParentSpanId(); len(parent) > 0 && got.Span(parent) == nil {
			t.Errorf("%s has no parent", s.GetName())
		}
	}

	for _, w := range append(e2e.Read(t, fixture("graph-error")).Work, e2e.Read(t, fixture("basics")).Work...) {
		timed := w.Flags&(gpulog.Untimed|gpulog.Derived) == 0
		if timed && !intervals[interval{start: w.Start, end: w.End}] {
			t.Fatalf("no span has the times of %+v", w)
		}
	}
}

// checkTheErrorsLine wants the one log line on the span of the launch that wrote it.
func checkTheErrorsLine(t *testing.T, got *testkit.Collector) {
	if len(got.Logs) != 1 {
		t.Fatalf("%d lines", len(got.Logs))
	}
	line := got.Logs[0]
	testkit.Contains(t, line.GetBody().GetStringValue(), "replay=3000")

	span := got.Span(line.GetSpanId())
	nanoseconds := float64(span.GetEndTimeUnixNano() - span.GetStartTimeUnixNano())
	testkit.Near(t, "the nanoseconds of the one replay that was slow", nanoseconds, 1.7e6, 0.3)
	testkit.Equal(t, "the pod", testkit.Attribute(got.Resources[span], "k8s.pod.name").GetStringValue(), "p")
	testkit.Contains(t, testkit.Attribute(got.Resources[span], "hw.id").GetStringValue(), "GPU-")
}
