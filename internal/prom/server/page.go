package server

import (
	"io"
	"net/http"
)

// Pager writes the page at /. A client that may not have the workloads must get nothing of them.
type Pager func(w io.Writer, withWorkloads bool) error

// ServePage adds /. It must be called before the first request.
func (s *Server) ServePage(write Pager) {
	render := func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Cache-Control", "no-store")
		if err := write(w, s.local.allows(r)); err != nil {
			s.log.Error("The page is not whole", "cause", err)
		}
	}
	s.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) {
		s.serveRendered(w, r, compress(http.HandlerFunc(render)))
	})
}
