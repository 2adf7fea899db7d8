// Package server serves a Gatherer over HTTP.
package server

import (
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

const homePage = `<!DOCTYPE html><title>gpu-exporter</title><h1>gpu-exporter</h1><a href="metrics">Metrics</a>`

// writeTimeout is how long a client has to take an answer.
const writeTimeout = 30 * time.Second

// Server is an http.Handler for /metrics, the health checks, and profiles.
type Server struct {
	http.ServeMux
	gatherer prometheus.Gatherer
	log      *slog.Logger
	started  time.Time
	home     string // the page

	rendering   chan struct{} // holds a token for each scrape that is being rendered
	connections connections
	local       *localFamilies // may be nil
}

// New returns a server of g's metrics.
func New(g prometheus.Gatherer, log *slog.Logger) *Server {
	s := &Server{gatherer: g, log: log, started: time.Now(), home: homePage, rendering: make(chan struct{}, maxRendering)}
	s.HandleFunc("/metrics", s.serveMetrics)
	for _, path := range []string{"/-/healthy", "/-/ready", "/health"} {
		s.Handle(path, fixedPage("OK\n"))
	}
	s.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) { fixedPage(s.home)(w, r) })
	return s
}

func fixedPage(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, body)
	}
}

// HTTP returns a server with limits on clients that stall, and on their number.
func (s *Server) HTTP() *http.Server {
	return &http.Server{
		Handler:        s,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   writeTimeout,
		IdleTimeout:    5 * time.Minute,
		MaxHeaderBytes: maxHeaderBytes,
		HTTP2:          &http.HTTP2Config{MaxConcurrentStreams: 2},
		ConnContext:    s.connections.open,
		ConnState:      s.connections.change,
	}
}
