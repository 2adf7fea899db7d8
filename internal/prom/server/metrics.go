package server

import (
	"bytes"
	"log/slog"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"github.com/klauspost/compress/gzip"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"
)

// maxRendering is how many scrapes and pages are gathered and compressed at once. The others wait their turn.
const maxRendering = 2

// compress works at a faster level than promhttp's own. NewWrapper fails only on bad options.
var compress, _ = gzhttp.NewWrapper(gzhttp.CompressionLevel(gzip.BestSpeed), gzhttp.EnableZstd(false))

func (s *Server) serveMetrics(w http.ResponseWriter, r *http.Request) {
	if began, sent := s.serveRendered(w, r, s.render); sent {
		s.connections.noteScrape(r, began)
	}
}

// serveRendered renders the whole answer before it sends any, so a client that stalls holds nothing but those bytes.
// It returns when the rendering began.
func (s *Server) serveRendered(w http.ResponseWriter, r *http.Request, render http.HandlerFunc) (time.Time, bool) {
	select {
	case s.rendering <- struct{}{}:
	case <-r.Context().Done():
		return time.Time{}, false
	}
	began := time.Now()
	answer := answers.Get().(*answer)
	defer answer.release()
	render(answer, r)

	s.connections.hold(r, answer.body.Cap())
	<-s.rendering

	err := answer.send(w)
	s.connections.hold(r, 0)
	return began, err == nil
}

func (s *Server) render(w http.ResponseWriter, r *http.Request) {
	families, err := s.gatherer.Gather()
	families = s.local.filter(families, r)
	if c := connectionOf(r); c != nil && isPrometheus(r) {
		families = c.births.addZeros(families, time.Now())
	}

	bare := bareCounters(families)
	gathered := func() ([]*dto.MetricFamily, error) { return families, err }
	handler := promhttp.HandlerFor(prometheus.GathererFunc(gathered), promhttp.HandlerOpts{
		ErrorHandling:      promhttp.ContinueOnError,
		ErrorLog:           slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
		EnableOpenMetrics:  len(bare) == 0 || isPrometheus(r),
		DisableCompression: true,
	})
	if len(bare) > 0 {
		handler = typedAsCounters(bare, handler)
	}
	compress(handler).ServeHTTP(w, r)
}

// isPrometheus reports a scraper that is known to have Prometheus's own code. It stores several samples of a series
// from one answer, and takes a counter of any name in OpenMetrics.
func isPrometheus(r *http.Request) bool {
	return strings.HasPrefix(r.UserAgent(), "Prometheus/") || strings.HasPrefix(r.UserAgent(), "Alloy/")
}

// answer is an http.ResponseWriter that keeps what it is given.
type answer struct {
	header http.Header
	status int // 0 unless it was set
	body   bytes.Buffer
}

var answers = sync.Pool{New: func() any { return &answer{header: http.Header{}} }}

func (a *answer) Header() http.Header         { return a.header }
func (a *answer) WriteHeader(status int)      { a.status = status }
func (a *answer) Write(p []byte) (int, error) { return a.body.Write(p) }

func (a *answer) send(w http.ResponseWriter) error {
	maps.Copy(w.Header(), a.header)
	if a.status != 0 {
		w.WriteHeader(a.status)
	}
	_, err := w.Write(a.body.Bytes())
	return err
}

func (a *answer) release() {
	clear(a.header)
	a.status = 0
	a.body.Reset()
	answers.Put(a)
}
