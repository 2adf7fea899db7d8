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

const notForOtherHosts = "Other hosts do not get the workloads of this user's private folder: " +
	"to serve those too, give --web.listen-address=:9400 or --web.config.file"

// localFamilies are those that other hosts do not get.
type localFamilies struct {
	names  map[string]bool
	log    *slog.Logger
	warned sync.Once
}

// KeepLocal serves some families, profiles and the workloads on the page only over loopback.
// It must be called before the first request.
func (s *Server) KeepLocal(families []*metric.Family) {
	s.local = &localFamilies{names: map[string]bool{}, log: s.log}
	for _, family := range families {
		s.local.names[family.Name] = true
	}
}

// allows reports whether a request may have all that is known of workloads. With a nil l, each may.
func (l *localFamilies) allows(r *http.Request) bool {
	if l == nil {
		return true
	}
	client, err := netip.ParseAddrPort(r.RemoteAddr)
	return err == nil && client.Addr().IsLoopback()
}

// filter returns the families that a request may have.
func (l *localFamilies) filter(families []*dto.MetricFamily, r *http.Request) []*dto.MetricFamily {
	if l.allows(r) {
		return families
	}

	public := slices.DeleteFunc(slices.Clone(families), func(f *dto.MetricFamily) bool { return l.names[f.GetName()] })
	if len(public) < len(families) {
		l.warned.Do(func() { l.log.Warn(notForOtherHosts, "client", r.RemoteAddr) })
	}
	return public
}
