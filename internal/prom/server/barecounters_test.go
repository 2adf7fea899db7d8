package server

import (
	"net/http"
	"testing"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestACounterOfAnyNameKeepsItsType(t *testing.T) {
	native := prometheus.NewCounter(prometheus.CounterOpts{Name: "native_total"})
	native.(prometheus.ExemplarAdder).AddWithExemplar(1, prometheus.Labels{"trace_id": "1"})
	registry := prometheus.NewRegistry()
	registry.MustRegister(native, prometheus.NewCounter(prometheus.CounterOpts{Name: "BARE"}))

	for agent, want := range map[string][]string{
		"Prometheus/3.5.0": {"application/openmetrics-text", "# TYPE BARE counter\nBARE 0.0\n", `{trace_id="1"}`, "# EOF\n"},
		"another":          {"text/plain", "# TYPE BARE counter\nBARE 0\n", "# TYPE native_total counter\n"},
	} {
		header := http.Header{"Accept": {"application/openmetrics-text,text/plain;q=0.5"}, "User-Agent": {agent}}
		response := get(New(registry, quiet), "/metrics", header)
		testkit.Contains(t, response.Header().Get("Content-Type")+response.Body.String(), want...)
	}
}
