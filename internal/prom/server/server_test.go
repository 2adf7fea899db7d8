package server

import (
	"compress/gzip"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var quiet = slog.New(slog.DiscardHandler)

// gauges returns a registry of gauges that are 0. Their help is long enough to be worth compressing.
func gauges(names ...string) *prometheus.Registry {
	registry := prometheus.NewRegistry()
	for _, name := range names {
		registry.MustRegister(prometheus.NewGauge(prometheus.GaugeOpts{Name: name, Help: strings.Repeat("help ", 500)}))
	}
	return registry
}

var broken prometheus.GathererFunc = func() ([]*dto.MetricFamily, error) {
	return nil, errors.New("broken")
}

func get(s *Server, path string, header http.Header) *httptest.ResponseRecorder {
	request := httptest.NewRequest(http.MethodGet, path, nil)
	request.Header = header
	response := httptest.NewRecorder()
	s.ServeHTTP(response, request)
	return response
}

func TestPages(t *testing.T) {
	s := New(gauges("a"), quiet)
	for path, want := range map[string]string{
		"/metrics":   "\na 0\n",
		"/-/healthy": "OK",
		"/-/ready":   "OK",
		"/health":    "OK",
	} {
		response := get(s, path, nil)
		testkit.Equal(t, path, response.Code, http.StatusOK)
		testkit.Contains(t, response.Body.String(), want)
	}
	testkit.Equal(t, "another path", get(s, "/other", nil).Code, http.StatusNotFound)
}

func TestOpenMetricsAndGzip(t *testing.T) {
	header := http.Header{"Accept": {"application/openmetrics-text"}, "Accept-Encoding": {"zstd, gzip"}}
	response := get(New(gauges("a"), quiet), "/metrics", header)
	testkit.Equal(t, "encoding", response.Header().Get("Content-Encoding"), "gzip")

	unzipped := testkit.Must(gzip.NewReader(response.Body))(t)
	body := testkit.Must(io.ReadAll(unzipped))(t)
	testkit.Contains(t, string(body), "\na 0.0\n# EOF\n")
}

func TestOneBrokenGathererSpoilsNoOther(t *testing.T) {
	response := get(New(Both(broken, gauges("a")), quiet), "/metrics", nil)
	testkit.Equal(t, "status", response.Code, http.StatusOK)
	testkit.Contains(t, response.Body.String(), "\na 0\n")

	_, err := Both(gauges("a"), broken).Gather()
	testkit.Equal(t, "the error is passed on", err != nil, true)
}

func TestBothSortsByName(t *testing.T) {
	var names []string
	for _, family := range testkit.Must(Both(gauges("b", "d"), gauges("a", "c")).Gather())(t) {
		names = append(names, family.GetName())
	}
	testkit.Equal(t, "names", names, []string{"a", "b", "c", "d"})
}
