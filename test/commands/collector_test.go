package commands

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"os"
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

// OTLP's JSON has ids in hex, where protobuf's has base64.
var id = regexp.MustCompile(`Id":"[0-9a-f]+`)

func decode(t *testing.T, line string, into ...proto.Message) {
	line = id.ReplaceAllStringFunc(line, func(s string) string {
		return s[:5] + base64.StdEncoding.EncodeToString(testkit.Must(hex.DecodeString(s[5:]))(t))
	})
	for _, message := range into {
		testkit.Check(t, protojson.UnmarshalOptions{DiscardUnknown: true}.Unmarshal([]byte(line), message))
	}
}

func TestARealCollectorGetsAllThreeSignals(t *testing.T) {
	for _, protocol := range []string{"grpc", "http/protobuf"} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			address, written := testkit.Address(t), testkit.File(t, "written.json", "")
			collector := testkit.Start(t, exec.Command(testkit.Program(t, "otelcol"), "--config", testkit.File(t, "config.yaml", fmt.Sprintf(`
receivers: {otlp: {protocols: {%s: {endpoint: %q}}}}
exporters: {file: {path: %q}}
service:
  telemetry: {metrics: {level: none}}
  pipelines: {traces: &all {receivers: [otlp], exporters: [file]}, logs: *all, metrics: *all}`, protocol[:4], address, written))))
			collector.Await(t, "Everything is ready")
			env := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=http://" + address, "OTEL_EXPORTER_OTLP_PROTOCOL=" + protocol, "OTEL_METRICS_EXPORTER=otlp", "OTEL_RESOURCE_ATTRIBUTES=k8s.pod.name=p"}
			testkit.Equal(t, "what replay says", testkit.Output(t, e2e.Command(t, env, "replay", "--once", fixture("graph-error"), fixture("basics"))), "")
			collector.Stop(syscall.SIGTERM)

			got, sums := &testkit.Collector{}, map[string]float64{}
			for line := range strings.Lines(string(testkit.Must(os.ReadFile(written))(t))) {
				traces, logs, metrics := &tracepb.TracesData{}, &logspb.LogsData{}, &metricspb.MetricsData{}
				decode(t, line, traces, logs, metrics)
				got.Add(traces, logs)
				for _, r := range metrics.GetResourceMetrics() {
					for _, m := range r.GetScopeMetrics()[0].GetMetrics() {
						for _, point := range m.GetSum().GetDataPoints() {
							sums[m.GetName()] += point.GetAsDouble()
						}
					}
				}
			}
			testkit.Equal(t, "graph launches and errors", []float64{sums["gpu_graph_launches_total"], sums["gpu_log_errors_total"]}, []float64{4500, 1})
			checkAgainstRecordings(t, got)
		})
	}
}

func checkAgainstRecordings(t *testing.T, got *testkit.Collector) {
	spans := map[[2]int64]bool{}
	for _, s := range got.Spans {
		spans[[2]int64{int64(s.GetStartTimeUnixNano()), int64(s.GetEndTimeUnixNano())}] = true
		if parent := s.GetParentSpanId(); len(parent) > 0 && got.Span(parent) == nil {
			t.Errorf("%s has no parent", s.GetName())
		}
	}
	for _, w := range append(e2e.Read(t, fixture("graph-error")).Work, e2e.Read(t, fixture("basics")).Work...) {
		if w.Flags&(gpulog.Untimed|gpulog.Derived) == 0 && !spans[[2]int64{w.Start, w.End}] {
			t.Fatalf("no span has the times of %+v", w)
		}
	}
	if len(got.Logs) != 1 {
		t.Fatalf("%d lines", len(got.Logs))
	}
	line := got.Logs[0]
	span := got.Span(line.GetSpanId())
	testkit.Contains(t, line.GetBody().GetStringValue(), "replay=3000")
	testkit.Near(t, "the nanoseconds of the one replay that was slow", float64(span.GetEndTimeUnixNano()-span.GetStartTimeUnixNano()), 1.7e6, 0.3)
	testkit.Equal(t, "the pod", testkit.Attribute(got.Resources[span], "k8s.pod.name").GetStringValue(), "p")
	testkit.Contains(t, testkit.Attribute(got.Resources[span], "hw.id").GetStringValue(), "GPU-")
}
