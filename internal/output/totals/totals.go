// Package totals answers questions about a scrape: sums by label, growth since an earlier scrape,
// and each kernel's share of the device's time.
package totals

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Totals is what an exporter has counted, or has counted since an earlier scrape.
type Totals struct {
	samples    samplesByFamily
	cumulative samplesByFamily // nil unless samples holds growth
}

type samplesByFamily map[string][]sample

// sample is a series' value, less an earlier one.
type sample struct {
	now    *dto.Metric
	before *dto.Metric // nil for a gauge, and for a series that is new or has restarted
}

func (s sample) value() float64 { return metric.Value(s.now) - metric.Value(s.before) }

func (s samplesByFamily) add(more samplesByFamily) {
	for family, samples := range more {
		s[family] = append(s[family], samples...)
	}
}

// New takes the metric families of a scrape.
func New(families []*dto.MetricFamily) Totals {
	samples := samplesByFamily{}
	for _, family := range families {
		name := family.GetName()
		for _, series := range family.GetMetric() {
			samples[name] = append(samples[name], sample{now: series})
		}
	}
	return Totals{samples: samples}
}

// Merge returns the series of several exporters as if one exporter had them all.
func Merge(parts ...Totals) Totals {
	if len(parts) == 1 {
		return parts[0]
	}
	sizes := map[string]int{}
	for _, part := range parts {
		for family, samples := range part.samples {
			sizes[family] += len(samples)
		}
	}
	merged := samplesByFamily{}
	for family, size := range sizes {
		merged[family] = make([]sample, 0, size)
	}
	for _, part := range parts {
		merged.add(part.samples)
	}
	return Totals{samples: merged}
}

// Since returns the growth of the counters and histograms. Gauges keep their latest value.
func (t Totals) Since(earlier Totals) Totals {
	growth := samplesByFamily{}
	for family, samples := range t.samples {
		earlierSeries := map[string]*dto.Metric{}
		for _, s := range earlier.samples[family] {
			earlierSeries[seriesKey(s.now)] = s.now
		}

		for _, s := range samples {
			before := earlierSeries[seriesKey(s.now)]
			if s.now.GetGauge() != nil || restarted(s.now, before) {
				before = nil
			}
			growth[family] = append(growth[family], sample{now: s.now, before: before})
		}
	}
	return Totals{samples: growth, cumulative: t.samples}
}

// Cumulative returns the counters themselves, where t holds their growth.
func (t Totals) Cumulative() Totals {
	if t.cumulative == nil {
		return t
	}
	return Totals{samples: t.cumulative}
}

// Sum adds up all series of a counter or gauge. Found is false if the scrape has no such series,
// which tells a metric that is absent from one that is zero.
func (t Totals) Sum(family string) (sum float64, found bool) {
	sum, found = t.By(family)[""]
	return sum, found
}

// By sums a counter or gauge by some of its labels. Each key is their values, joined with spaces.
// The map is empty for a family that is absent.
func (t Totals) By(family string, labels ...string) map[string]float64 {
	sums := map[string]float64{}
	for _, s := range t.samples[family] {
		sums[groupKey(s.now, labels...)] += s.value()
	}
	return sums
}

// KeysByLargest returns the keys in the order of their values, the largest first, and then of themselves.
func KeysByLargest(values map[string]float64) []string {
	largestFirst := func(a, b string) int { return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b)) }
	return slices.SortedFunc(maps.Keys(values), largestFirst)
}

// restarted reports whether a counter or a histogram has begun again: it has gone down, or has a new time of creation.
func restarted(now, before *dto.Metric) bool {
	return metric.Value(now) < metric.Value(before) ||
		now.GetHistogram().GetSampleCount() < before.GetHistogram().GetSampleCount() ||
		!createdAt(now).Equal(createdAt(before))
}

// createdAt is the same for all series that do not say when they began.
func createdAt(series *dto.Metric) time.Time {
	return cmp.Or(series.GetCounter().GetCreatedTimestamp(), series.GetHistogram().GetCreatedTimestamp()).AsTime()
}

// groupKey joins the values of some labels. It is printable, since a scrape can come from anywhere.
func groupKey(series *dto.Metric, labels ...string) string {
	if len(labels) == 1 {
		return text.Printable(metric.Label(series, labels[0]))
	}
	values := make([]string, len(labels))
	for i, name := range labels {
		values[i] = text.Printable(metric.Label(series, name))
	}
	return strings.Join(values, " ")
}

// seriesKey tells a series from the others of its family.
func seriesKey(series *dto.Metric) string {
	var key strings.Builder
	for _, pair := range series.GetLabel() {
		key.WriteString(pair.GetValue())
		key.WriteByte(0)
	}
	return key.String()
}
