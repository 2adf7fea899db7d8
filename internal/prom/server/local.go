package server

import (
	"log/slog"
	"net/http"
	"net/netip"
	"slices"
	"sync"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// localFamilies are those that other hosts do not get.
type localFamilies struct {
	names  map[string]bool
	log    *slog.Logger
	warned sync.Once
}

// KeepLocal serves some families only over loopback. It must be called before the first request.
func (s *Server) KeepLocal(families []*metric.Family) {
	s.local = &localFamilies{names: map[string]bool{}, log: s.log}
	for _, family := range families {
		s.local.names[family.Name] = true
	}
}

// filter returns the families that a request may have. With a nil l, that is all.
func (l *localFamilies) filter(families []*dto.MetricFamily, r *http.Request) []*dto.MetricFamily {
	if l == nil {
		return families
	}
	if client, err := netip.ParseAddrPort(r.RemoteAddr); err == nil && client.Addr().IsLoopback() {
		return families
	}

	public := slices.DeleteFunc(slices.Clone(families), func(f *dto.MetricFamily) bool { return l.names[f.GetName()] })
	if len(public) < len(families) {
		l.warned.Do(func() {
			l.log.Warn("Other hosts do not get the workloads of this user's private folder: "+
				"to serve those too, give --web.listen-address=:9400 or --web.config.file", "client", r.RemoteAddr)
		})
	}
	return public
}
