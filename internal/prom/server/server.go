// Package server serves a Gatherer over HTTP.
package server

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	// maxScrapes bounds the memory that scrapers can hold on to by stalling.
	maxScrapes = 64

	homePage = `<!DOCTYPE html><title>gpu-exporter</title><h1>gpu-exporter</h1><a href="metrics">Metrics</a>`
)

// Server is an http.Handler for /metrics and the health checks.
type Server struct {
	http.ServeMux
	lastScrape atomic.Int64 // when the last scrape that was answered began, in Unix nanoseconds
}

// New returns a server of g's metrics.
func New(g prometheus.Gatherer, log *slog.Logger) *Server {
	s := &Server{}

	metrics := metricsHandler(g, log)
	s.HandleFunc("/metrics", func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		metrics.ServeHTTP(w, r)
		s.lastScrape.Store(began.UnixNano())
	})

	for _, path := range []string{"/-/healthy", "/-/ready", "/health"} {
		s.Handle(path, fixedPage("OK\n"))
	}
	s.Handle("/{$}", fixedPage(homePage))
	return s
}

func metricsHandler(g prometheus.Gatherer, log *slog.Logger) http.Handler {
	plain := promhttp.HandlerFor(g, promhttp.HandlerOpts{
		ErrorHandling:       promhttp.ContinueOnError,
		ErrorLog:            slog.NewLogLogger(log.Handler(), slog.LevelDebug),
		EnableOpenMetrics:   true,
		DisableCompression:  true, // done below, at a faster level
		CoalesceGather:      true,
		MaxRequestsInFlight: maxScrapes,
	})

	// NewWrapper fails only on bad options.
	compress, _ := gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))
	return compress(plain)
}

func fixedPage(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, body)
	}
}

// HTTP returns a server with limits on clients that stall.
func (s *Server) HTTP() *http.Server {
	return &http.Server{
		Handler:        s,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   30 * time.Second,
		IdleTimeout:    5 * time.Minute,
		MaxHeaderBytes: 64 << 10,
	}
}

// AwaitScrape returns when a scrape that began after since has been answered, or when ctx ends.
func (s *Server) AwaitScrape(ctx context.Context, since time.Time) {
	tick := time.Tick(20 * time.Millisecond)
	for s.lastScrape.Load() <= since.UnixNano() {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}
