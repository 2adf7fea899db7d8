package otlpenv_test

import (
	"os"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/otlpenv"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// describe sets only the given OTEL_ variables, and returns the result of a lookup in words.
func describe(t *testing.T, signal, variables string) string {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for pair := range strings.FieldsSeq(variables) {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv("OTEL_"+name, value)
	}

	to, err := otlpenv.Lookup(signal)
	switch {
	case to.URL == nil && err != nil:
		return err.Error()
	case to.URL == nil:
		return "off"
	case to.GRPC:
		return "gRPC to " + to.URL.Host
	default:
		return "HTTP to " + to.URL.Host
	}
}

const endpoint = "EXPORTER_OTLP_ENDPOINT=http://a "

func TestTraces(t *testing.T) {
	for _, c := range []struct{ variables, want string }{
		{variables: "", want: "off"},
		{variables: endpoint, want: "HTTP to a"},
		{variables: endpoint + "EXPORTER_OTLP_TRACES_ENDPOINT=https://b", want: "HTTP to b"},
		{variables: endpoint + "EXPORTER_OTLP_LOGS_ENDPOINT=https://b", want: "HTTP to a"},
		{variables: endpoint + "EXPORTER_OTLP_PROTOCOL=GRPC", want: "gRPC to a"},
		{variables: endpoint + "TRACES_EXPORTER=console,otlp", want: "HTTP to a"},
		{variables: endpoint + "TRACES_EXPORTER=none", want: "off"},
		{variables: endpoint + "SDK_DISABLED=True", want: "off"},
		{
			variables: endpoint + "TRACES_EXPORTER=zipkin",
			want:      `OTEL_TRACES_EXPORTER is "zipkin": use otlp or none`,
		},
		{
			variables: endpoint + "EXPORTER_OTLP_PROTOCOL=http/json",
			want:      `OTEL_EXPORTER_OTLP_PROTOCOL is "http/json": use grpc or http/protobuf`,
		},
		{
			variables: "TRACES_EXPORTER=otlp",
			want:      "OTEL_TRACES_EXPORTER asks for otlp, but OTEL_EXPORTER_OTLP_ENDPOINT is not set",
		},
		{
			variables: "EXPORTER_OTLP_ENDPOINT=a:4317",
			want:      "OTEL_EXPORTER_OTLP_ENDPOINT is not a URL such as http://collector:4318",
		},
	} {
		testkit.Equal(t, c.variables, describe(t, otlpenv.Traces, c.variables), c.want)
	}
}

func TestMetricsAreSentOnlyOnRequest(t *testing.T) {
	for choice, want := range map[string]string{"": "off", "prometheus": "off", "otlp": "HTTP to a"} {
		testkit.Equal(t, choice, describe(t, otlpenv.Metrics, endpoint+"METRICS_EXPORTER="+choice), want)
	}
}
