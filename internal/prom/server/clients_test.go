package server

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

var asPrometheus = http.Header{"User-Agent": {"Prometheus/3.0.0"}, "X-Prometheus-Scrape-Timeout-Seconds": {"10"}}

// client keeps one connection to a server.
type client struct {
	server     *Server
	conn       net.Conn
	connection context.Context
	header     http.Header
}

func connect(t *testing.T, s *Server, header http.Header) *client {
	conn, _ := net.Pipe()
	return &client{server: s, conn: conn, connection: s.connections.open(t.Context(), conn), header: header}
}

// scrape returns the samples of an answer, a second after the last.
func (c *client) scrape() string {
	time.Sleep(time.Second)
	request := httptest.NewRequestWithContext(c.connection, http.MethodGet, "/metrics", nil)
	request.Header = c.header
	response := httptest.NewRecorder()
	c.server.ServeHTTP(response, request)

	samples := ""
	for line := range strings.Lines(response.Body.String()) {
		if !strings.HasPrefix(line, "#") {
			samples += line
		}
	}
	return samples
}

func TestEachPrometheusGetsOneZeroBeforeANewSeries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		registry := prometheus.NewRegistry()
		counter := prometheus.NewCounter(prometheus.CounterOpts{Name: "n_total", Help: "N."})
		registry.MustRegister(counter)
		counter.Add(7)
		born := time.Now().UnixMilli()
		s := New(registry, quiet)

		for i := range int64(2) {
			replica := connect(t, s, asPrometheus)
			testkit.Equal(t, "at first", replica.scrape(), fmt.Sprintf("n_total 0 %d\nn_total 7 %d\n", born, born+1000+2000*i))
			testkit.Equal(t, "later", replica.scrape(), "n_total 7\n")
		}
		testkit.Equal(t, "another client", connect(t, s, nil).scrape(), "n_total 7\n")

		time.Sleep(time.Hour)
		testkit.Equal(t, "an old series", connect(t, s, asPrometheus).scrape(), "n_total 7\n")
	})
}

func TestStalledClientsAreClosedBeforeScrapers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(gauges("a"), quiet)
		replica := connect(t, s, asPrometheus)
		replica.scrape()
		shed := quota.ShedSoFar(quota.Connections)

		first := connect(t, s, nil)
		for range 2000 {
			time.Sleep(time.Millisecond)
			connect(t, s, nil)
		}
		synctest.Wait()

		_, err := first.conn.Read(nil)
		testkit.Equal(t, "the oldest is closed", err.Error(), io.ErrClosedPipe.Error())
		testkit.Equal(t, "the scraper's is open", s.connections.all[replica.conn] != nil, true)
		testkit.Equal(t, "open", len(s.connections.all), maxConnections)
		testkit.Equal(t, "shed", quota.ShedSoFar(quota.Connections)-shed, 2002-maxConnections)
	})
}

func TestLocalFamiliesStayOnTheHost(t *testing.T) {
	s := New(gauges("private", "public"), quiet)
	s.KeepLocal([]*metric.Family{{Name: "private"}})
	for address, want := range map[string]bool{"127.0.0.1:1": true, "[::1]:1": true, "192.0.2.1:1": false, "": false} {
		request := httptest.NewRequest(http.MethodGet, "/metrics", nil)
		request.RemoteAddr = address
		response := httptest.NewRecorder()
		s.ServeHTTP(response, request)

		testkit.Equal(t, address, strings.Contains(response.Body.String(), "private"), want)
		testkit.Contains(t, response.Body.String(), "\npublic 0\n")
	}
}
