package server

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"
)

const (
	profilePath = "/debug/pprof/gpu"
	flamePath   = "/flame.json"

	defaultSeconds = 30 // as for a Go program's CPU profile
	maxSeconds     = 600
	// maxProfiles is how many may be collected at once.
	maxProfiles = 4
)

// Profiler calls deliver with a profile that covers some time from now, unless ctx ends first.
type Profiler func(ctx context.Context, length time.Duration, deliver func(profile []byte))

// ServeProfiles adds /debug/pprof/gpu, and the same profiles as the page's flame graph takes them.
// It must be called before the first request.
func (s *Server) ServeProfiles(forPprof, forPage Profiler) {
	places := make(chan struct{}, maxProfiles)
	s.Handle("GET "+profilePath, &profileHandler{server: s, profiler: forPprof, places: places, header: http.Header{
		"Content-Type":        {"application/octet-stream"},
		"Content-Disposition": {`attachment; filename="gpu.pb.gz"`},
	}})
	s.Handle("GET "+flamePath, &profileHandler{server: s, profiler: forPage, places: places, header: http.Header{
		"Content-Type": {"application/json"},
	}})
}

type profileHandler struct {
	server   *Server
	profiler Profiler
	header   http.Header
	places   chan struct{} // holds a token for each profile that is being collected
}

func (h *profileHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if !h.server.local.allows(r) {
		refuseProfile(w, http.StatusForbidden, notForOtherHosts)
		return
	}
	length, err := profileLength(r.URL.RawQuery)
	if err != nil {
		refuseProfile(w, http.StatusBadRequest, err.Error())
		return
	}
	select {
	case h.places <- struct{}{}:
	default:
		refuseProfile(w, http.StatusTooManyRequests, fmt.Sprintf("%d profiles are under way: try again later", maxProfiles))
		return
	}

	h.server.connections.setAwaitsProfile(r, true)
	leave := sync.OnceFunc(func() {
		h.server.connections.setAwaitsProfile(r, false)
		<-h.places
	})
	defer leave()

	// This fails only for a writer with no deadlines.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(length + writeTimeout))
	h.profiler(r.Context(), length, func(profile []byte) {
		leave() // a client that stalls holds nothing but the answer's bytes
		h.send(w, r, profile)
	})
}

// send returns when the whole answer has left, so that the program may end.
func (h *profileHandler) send(w http.ResponseWriter, r *http.Request, profile []byte) {
	h.server.connections.hold(r, cap(profile))
	defer h.server.connections.hold(r, 0)

	maps.Copy(w.Header(), h.header)
	w.Header().Set("Content-Length", strconv.Itoa(len(profile)))
	_, _ = w.Write(profile)
	_ = http.NewResponseController(w).Flush()
}

// profileLength reads the parameter "seconds".
func profileLength(rawQuery string) (time.Duration, error) {
	query, err := url.ParseQuery(rawQuery)
	if err != nil {
		return 0, fmt.Errorf("the query cannot be read: %w", err)
	}
	if !query.Has("seconds") {
		return defaultSeconds * time.Second, nil
	}

	value := query.Get("seconds")
	seconds, err := strconv.Atoi(value)
	if err != nil || seconds < 1 || seconds > maxSeconds {
		return 0, fmt.Errorf("seconds must be a whole number from 1 to %d, not %.40q", maxSeconds, value)
	}
	return time.Duration(seconds) * time.Second, nil
}

func refuseProfile(w http.ResponseWriter, status int, cause string) {
	w.Header().Set("X-Go-Pprof", "1") // without it, pprof does not show the cause
	http.Error(w, cause, status)
}
