// Package server serves a Gatherer over HTTP.
package server

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
)

// Server is an http.Handler for /metrics and the health checks.
type Server struct {
	http.ServeMux
	scraped atomic.Int64 // when the last scrape that was answered began
}

// maxScrapes bounds what scrapers that stall can hold on to.
const maxScrapes = 64

// New returns a server of g's metrics.
func New(g prometheus.Gatherer, log *slog.Logger) *Server {
	s := &Server{}
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false)) // fails only on bad options
	metrics := compress(promhttp.HandlerFor(g, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		EnableOpenMetrics: true, DisableCompression: true, CoalesceGather: true, MaxRequestsInFlight: maxScrapes,
	}))
	s.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		metrics.ServeHTTP(w, r)
		s.scraped.Store(began.UnixNano())
	})
	for _, path := range []string{"/-/healthy", "/-/ready", "/health"} {
		s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "OK\n") })
	}
	s.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<!DOCTYPE html><title>gpu-exporter</title><h1>gpu-exporter</h1><a href="metrics">Metrics</a>`)
	})
	return s
}

// HTTP returns a server with limits on clients that stall.
func (s *Server) HTTP() *http.Server {
	return &http.Server{Handler: s, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 5 * time.Minute, MaxHeaderBytes: 64 << 10}
}

// AwaitScrape returns when a scrape that began after `since` has been answered, or when ctx ends.
func (s *Server) AwaitScrape(ctx context.Context, since time.Time) {
	for tick := time.Tick(20 * time.Millisecond); s.scraped.Load() <= since.UnixNano(); {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

// Scrape fetches an exporter's metrics, with their native histograms.
func Scrape(ctx context.Context, url string) ([]*dto.MetricFamily, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", string(expfmt.NewFormat(expfmt.TypeProtoDelim)))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", request.URL.Redacted(), response.Status)
	}
	return Decode(response.Body, expfmt.ResponseFormat(response.Header))
}
