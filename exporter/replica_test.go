package exporter_test

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// replica is a model of a Prometheus that scrapes a server over one connection. It has what increase() would give
// with no extrapolation: the steps from each sample to the next, where a step down is a reset.
type replica struct {
	server     *http.Server
	connection context.Context
	last       map[seriesID]sample
	increase   map[seriesID]float64
	shown      map[seriesID]bool // by the last scrape
	outOfOrder int
}

type seriesID struct{ family, workload, name string }

type sample struct {
	unixMilli int64
	value     float64
}

func newReplica(t *testing.T, server *http.Server) *replica {
	conn, _ := net.Pipe()
	return &replica{
		server:     server,
		connection: server.ConnContext(t.Context(), conn),
		last:       map[seriesID]sample{},
		increase:   map[seriesID]float64{},
	}
}

func (p *replica) scrape(t *testing.T) {
	format := expfmt.NewFormat(expfmt.TypeProtoDelim)
	request := httptest.NewRequestWithContext(p.connection, http.MethodGet, "/metrics", nil)
	request.Header.Set("User-Agent", "Prometheus/3")
	request.Header.Set("Accept", string(format))
	response := httptest.NewRecorder()
	p.server.Handler.ServeHTTP(response, request)

	p.shown = map[seriesID]bool{}
	decoder := expfmt.NewDecoder(response.Body, format)
	for {
		var family dto.MetricFamily
		err := decoder.Decode(&family)
		if errors.Is(err, io.EOF) {
			return
		}
		testkit.Check(t, err)
		if family.GetType() != metric.Gauge {
			p.ingest(&family)
		}
	}
}

func (p *replica) ingest(family *dto.MetricFamily) {
	for _, series := range family.GetMetric() {
		id := seriesID{family: family.GetName(), workload: metric.Label(series, "workload")}
		for _, pair := range series.GetLabel() {
			if pair.GetName() != "workload" {
				id.name += pair.GetValue()
			}
		}

		now := sample{unixMilli: time.Now().UnixMilli(), value: metric.Value(series)}
		now.value += float64(series.GetHistogram().GetSampleCount())
		if series.TimestampMs != nil {
			now.unixMilli = series.GetTimestampMs()
		}

		before, known := p.last[id]
		switch {
		case !known:
		case now.unixMilli <= before.unixMilli:
			p.outOfOrder++
			continue
		case now.value < before.value:
			p.increase[id] += now.value
		default:
			p.increase[id] += now.value - before.value
		}
		p.last[id] = now
		p.shown[id] = true
	}
}

func (p *replica) sumOfIncreases(family string) float64 {
	var total float64
	for id, increase := range p.increase {
		if id.family == family {
			total += increase
		}
	}
	return total
}
