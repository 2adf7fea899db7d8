// Package server serves a Gatherer over HTTP.
package server

import (
	"io"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// writeTimeout is how long a client has to take an answer.
const writeTimeout = 30 * time.Second

// Server is an http.Handler for /metrics, the health checks, the page, and profiles.
type Server struct {
	http.ServeMux
	gatherer prometheus.Gatherer
	log      *slog.Logger
	started  time.Time

	rendering   chan struct{} // holds a token for each scrape that is being rendered
	connections connections
	local       *localFamilies // may be nil
}

// New returns a server of g's metrics.
func New(g prometheus.Gatherer, log *slog.Logger) *Server {
	s := &Server{gatherer: g, log: log, started: time.Now(), rendering: make(chan struct{}, maxRendering)}
	s.HandleFunc("/metrics", s.serveMetrics)
	for _, path := range []string{"/-/healthy", "/-/ready", "/health"} {
		s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "OK\n") })
	}
	return s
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
