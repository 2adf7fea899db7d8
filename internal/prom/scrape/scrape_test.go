package scrape

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const exposition = "# TYPE a counter\na{b=\"c\"} 2\n"

func serve(t *testing.T, handler http.Handler) string {
	s := httptest.NewServer(handler)
	t.Cleanup(s.Close)
	return s.URL
}

func TestFetchGetsNativeHistograms(t *testing.T) {
	h := prometheus.NewHistogram(prometheus.HistogramOpts{Name: "h", NativeHistogramBucketFactor: 1.1})
	h.Observe(3)
	registry := prometheus.NewRegistry()
	registry.MustRegister(h)

	url := serve(t, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	families := testkit.Must(Fetch(t.Context(), url))(t)
	testkit.Equal(t, "buckets", families[0].GetMetric()[0].GetHistogram().GetPositiveDelta(), []int64{1})
}

func TestAnErrorShowsTheStatusAndNoPassword(t *testing.T) {
	url := strings.Replace(serve(t, http.NotFoundHandler()), "://", "://user:secret@", 1)
	_, err := Fetch(t.Context(), url)
	if err == nil || strings.Contains(err.Error(), "secret") {
		t.Fatalf("the error is %v", err)
	}
	testkit.Contains(t, err.Error(), "answered 404 Not Found")
}

func TestTextReadsAndWritesBack(t *testing.T) {
	families := testkit.Must(ReadText(strings.NewReader(exposition)))(t)
	var out strings.Builder
	testkit.Check(t, WriteText(&out, families))
	testkit.Equal(t, "text", out.String(), exposition)

	_, err := ReadText(strings.NewReader(exposition + "not a metric\n"))
	testkit.Equal(t, "other text is an error", err != nil, true)
}
