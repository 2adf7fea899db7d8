//go:build cgo && linux

package scale

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	client "github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

// BenchmarkSizing gives the series and the gzipped bytes of one scrape of each kind of target.
func BenchmarkSizing(b *testing.B) {
	f := newFleet(b, 0, present)
	b.Run("node", func(b *testing.B) { reportSize(b, f.slots[0].node.with(f.slots[0].allocation.families)) })
	for _, s := range f.slots {
		if s.index == 0 && s.group.program != noSidecar {
			b.Run(s.group.workload, func(b *testing.B) { reportSize(b, s.sidecar) })
		}
	}
}

func reportSize(b *testing.B, s shape) {
	alone := source{shape: s, isPart: true}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(alone.series(b, false, everything))), "series")
	b.ReportMetric(float64(len(alone.series(b, true, everything))), "native-series")
	b.ReportMetric(float64(s.scrapeBytes(expfmt.TypeTextPlain)), "text-bytes")
	b.ReportMetric(float64(s.scrapeBytes(expfmt.TypeProtoDelim)), "protobuf-bytes")
}

func (s shape) scrapeBytes(format expfmt.FormatType) int {
	request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
	request.Header.Set("Accept", string(expfmt.NewFormat(format)))
	request.Header.Set("Accept-Encoding", "gzip")

	gather := func() ([]*dto.MetricFamily, error) { return s.families, nil }
	response := httptest.NewRecorder()
	server.New(client.GathererFunc(gather), slog.New(slog.DiscardHandler)).ServeHTTP(response, request)
	return response.Body.Len()
}
