//go:build cgo && linux

package scale

import (
	"encoding/json"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	client "github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

// targets serves all of a fleet's exporters on one loopback port, and their list for Prometheus's discovery.
type targets struct {
	fleet *fleet
	url   string
	bytes atomic.Int64 // of scrapes, as they are sent

	mu         sync.Mutex
	byInstance map[string][]*source
}

func serveTargets(t testing.TB, f *fleet) *targets {
	all := &targets{fleet: f, byInstance: map[string][]*source{}}
	mux := http.NewServeMux()
	mux.HandleFunc("/targets/{job}", all.list)
	mux.HandleFunc("/metrics", all.scrape)
	s := httptest.NewServer(mux)
	t.Cleanup(s.Close)
	all.url = s.URL
	return all
}

// scrapeConfigs returns what the chart's PodMonitors come to.
func (ts *targets) scrapeConfigs(native bool, interval string) (configs []object) {
	for _, job := range []string{nodeJob, sidecarJob} {
		configs = append(configs, object{
			"job_name":                 job,
			"scrape_interval":          interval,
			"honor_labels":             job == nodeJob,
			"scrape_native_histograms": native && job == sidecarJob,
			"http_sd_configs":          []object{{"url": ts.url + "/targets/" + url.PathEscape(job), "refresh_interval": "5s"}},
		})
	}
	return configs
}

// list moves the fleet on to the present. A pod that has ended answers until Prometheus has stopped asking.
func (ts *targets) list(w http.ResponseWriter, r *http.Request) {
	now := time.Now()
	running := map[string][]*source{}
	groups := []object{}
	for _, s := range ts.fleet.sources(now, now) {
		instance := s.target["instance"]
		running[instance] = append(running[instance], s)
		if s.target["job"] == r.PathValue("job") && !s.isPart {
			labels := maps.Clone(s.target)
			labels["__param_instance"] = instance
			groups = append(groups, object{"targets": []string{r.Host}, "labels": labels})
		}
	}

	ts.mu.Lock()
	maps.Copy(ts.byInstance, running)
	ts.mu.Unlock()
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(groups) // Prometheus asks again
}

// scrape answers through the exporter's own server, so the encoding and the compression are the real ones.
func (ts *targets) scrape(w http.ResponseWriter, r *http.Request) {
	ts.mu.Lock()
	sources := ts.byInstance[r.FormValue("instance")]
	ts.mu.Unlock()

	gather := func() ([]*dto.MetricFamily, error) { return familiesAt(sources, time.Now()), nil }
	handler := server.New(client.GathererFunc(gather), slog.New(slog.DiscardHandler))
	handler.ServeHTTP(countingWriter{ResponseWriter: w, bytes: &ts.bytes}, r)
}

type countingWriter struct {
	http.ResponseWriter
	bytes *atomic.Int64
}

func (w countingWriter) Write(p []byte) (int, error) {
	w.bytes.Add(int64(len(p)))
	return w.ResponseWriter.Write(p)
}

// familiesAt returns the scrape of a target that has these sources.
func familiesAt(sources []*source, now time.Time) (all []*dto.MetricFamily) {
	for _, s := range sources {
		for _, family := range s.families {
			i := slices.IndexFunc(all, func(f *dto.MetricFamily) bool { return f.GetName() == family.GetName() })
			if i < 0 {
				i = len(all)
				all = append(all, withMetrics(family, nil))
			}
			all[i].Metric = append(all[i].Metric, s.metricsAt(family, now.UnixMilli())...)
		}
	}
	return all
}

func (s *source) metricsAt(family *dto.MetricFamily, milliseconds int64) (all []*dto.Metric) {
	c := curve{source: s, motion: s.motionOf(family), seed: hash(s.node, s.pod, family.GetName())}
	for _, base := range family.GetMetric() {
		c.seed++
		m := &dto.Metric{Summary: base.Summary}
		for _, pair := range base.GetLabel() {
			m.Label = append(m.Label, &dto.LabelPair{Name: pair.Name, Value: new(s.rename(pair.GetName(), pair.GetValue()))})
		}
		switch {
		case base.Counter != nil:
			m.Counter = &dto.Counter{Value: new(c.at(base.Counter.GetValue(), milliseconds))}
		case base.Gauge != nil:
			m.Gauge = &dto.Gauge{Value: new(c.at(base.Gauge.GetValue(), milliseconds))}
		case base.Histogram != nil:
			m.Histogram = c.histogram(base.Histogram, milliseconds)
		}
		all = append(all, m)
	}
	return all
}
