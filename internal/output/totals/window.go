package totals

import (
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// Window follows one exporter from scrape to scrape. Its series come and go, so the growth over a period is the sum
// of the steps between its scrapes, and not the difference of its ends. The zero value has seen no scrape.
type Window struct {
	latest   Totals
	latestAt time.Time
	steps    []step // the oldest first

	// ended has the sums of the series that have gone or restarted, by family and seriesKey.
	ended map[string]map[string]*dto.Metric
}

// step is the growth from one scrape to the next.
type step struct {
	from   time.Time
	growth samplesByFamily
}

// Add takes the next scrape. It keeps the fewest steps that together span the given length.
func (w *Window) Add(scrape Totals, now time.Time, length time.Duration) {
	if !w.latestAt.IsZero() {
		growth := scrape.Since(w.latest).samples
		w.keepEnded(growth)
		w.steps = append(w.steps, step{from: w.latestAt, growth: growth})
	}
	w.latest = scrape
	w.latestAt = now

	for len(w.steps) > 1 && now.Sub(w.steps[1].from) >= length {
		w.steps = w.steps[1:]
	}
}

// keepEnded remembers the series of the latest scrape that the growth since then does not carry on. It does so only
// for logs and losses, which are few, and matter long after they happened.
func (w *Window) keepEnded(growth samplesByFamily) {
	for family, samples := range w.latest.samples {
		if !strings.HasPrefix(family, "gpu_log_") && !strings.HasPrefix(family, "gpu_exporter_") {
			continue
		}
		carriedOn := map[*dto.Metric]bool{}
		for _, s := range growth[family] {
			carriedOn[s.before] = true
		}
		for _, s := range samples {
			if !carriedOn[s.now] && s.now.GetGauge() == nil && metric.Value(s.now) > 0 {
				w.addEnded(family, s.now)
			}
		}
	}
}

func (w *Window) addEnded(family string, series *dto.Metric) {
	if w.ended == nil {
		w.ended = map[string]map[string]*dto.Metric{}
	}
	if w.ended[family] == nil {
		w.ended[family] = map[string]*dto.Metric{}
	}
	key := seriesKey(series)
	sum := metric.Value(w.ended[family][key]) + metric.Value(series)
	w.ended[family][key] = &dto.Metric{Label: series.GetLabel(), Counter: &dto.Counter{Value: &sum}}
}

// Growth returns what has been counted in the window, with the latest gauges, and the window's length. That is 0
// until there are two scrapes. The [Totals.Cumulative] logs and losses include those of series that have gone.
func (w *Window) Growth() (Totals, time.Duration) {
	if len(w.steps) == 0 {
		return Totals{}, 0
	}

	growth := samplesByFamily{}
	for i, step := range w.steps {
		isLatest := i == len(w.steps)-1
		for family, samples := range step.growth {
			if isLatest || samples[0].now.GetGauge() == nil {
				growth[family] = append(growth[family], samples...)
			}
		}
	}

	cumulative := samplesByFamily{}
	cumulative.add(w.latest.samples)
	for family, ended := range w.ended {
		for _, series := range ended {
			cumulative[family] = append(cumulative[family], sample{now: series})
		}
	}
	return Totals{samples: growth, cumulative: cumulative}, w.latestAt.Sub(w.steps[0].from)
}
