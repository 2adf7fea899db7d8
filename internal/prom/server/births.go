package server

import (
	"sync"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
)

// recentBirth is the age up to which a series gets its zero. An older one began before anything scraped it, or its
// scraper has only made a new connection.
const recentBirth = 5 * time.Minute

// births tells which series one scraper has not seen yet.
//
// rate() and increase() need a sample from before a counter grew, and Prometheus makes one of a created timestamp only
// behind a feature flag. So a series that is new to a scraper is sent twice: as 0 at the time of its creation, and
// with its value now. If the scraper has later samples after all, it drops the zero, so no mistake here can look like
// a counter's reset.
type births struct {
	mu sync.Mutex
	// newest has the latest creation that each family has shown. Any series that appears afterwards has a later one.
	newest map[string]time.Time
}

// addZeros returns families with a zero before each new series. It changes none of those that it is given.
func (b *births) addZeros(families []*dto.MetricFamily, now time.Time) []*dto.MetricFamily {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.newest == nil {
		b.newest = map[string]time.Time{}
	}

	withZeros := make([]*dto.MetricFamily, len(families))
	for i, f := range families {
		withZeros[i] = &dto.MetricFamily{Name: f.Name, Help: f.Help, Type: f.Type, Unit: f.Unit, Metric: b.samples(f, now)}
	}
	return withZeros
}

func (b *births) samples(f *dto.MetricFamily, now time.Time) []*dto.Metric {
	seenUntil := b.newest[f.GetName()]
	newest := seenUntil

	samples := make([]*dto.Metric, 0, len(f.GetMetric()))
	for _, series := range f.GetMetric() {
		created := createdAt(series)
		if created.After(seenUntil) && now.Sub(created) < recentBirth {
			samples = append(samples, zeroOf(series, min(created.UnixMilli(), now.UnixMilli()-1)), stamped(series, now))
		} else {
			samples = append(samples, series)
		}
		if created.After(newest) {
			newest = created
		}
	}

	b.newest[f.GetName()] = newest
	return samples
}

// createdAt returns the start of 1970 for a series that does not say.
func createdAt(series *dto.Metric) time.Time {
	if series.Histogram != nil {
		return series.Histogram.GetCreatedTimestamp().AsTime()
	}
	return series.GetCounter().GetCreatedTimestamp().AsTime()
}

func zeroOf(series *dto.Metric, unixMilli int64) *dto.Metric {
	zero := &dto.Metric{Label: series.Label, TimestampMs: &unixMilli}
	if series.Histogram == nil {
		zero.Counter = &dto.Counter{Value: new(0.0)}
		return zero
	}

	var bounds []float64
	for _, bucket := range series.Histogram.GetBucket() {
		bounds = append(bounds, bucket.GetUpperBound())
	}
	zero.Histogram = new(histogram.Histogram).Proto(bounds)
	return zero
}

// stamped gives a series a time, without which Prometheus would take it for a duplicate of its zero.
func stamped(series *dto.Metric, now time.Time) *dto.Metric {
	return &dto.Metric{
		Label:       series.Label,
		Counter:     series.Counter,
		Histogram:   series.Histogram,
		TimestampMs: new(now.UnixMilli()),
	}
}
