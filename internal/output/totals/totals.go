// Package totals answers questions about a scrape: sums by label, growth since an earlier scrape,
// and each kernel's share of the device's time.
package totals

import (
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Totals is what an exporter has counted, or has counted since an earlier scrape.
type Totals struct {
	now    seriesByFamily
	before seriesByFamily // nil unless made by Since
}

type seriesByFamily map[string][]*dto.Metric

// New takes the metric families of a scrape.
func New(families []*dto.MetricFamily) Totals {
	now := seriesByFamily{}
	for _, family := range families {
		now[family.GetName()] = family.GetMetric()
	}
	return Totals{now: now}
}

// Merge returns the series of several exporters as if one exporter had them all.
func Merge(parts ...Totals) Totals {
	merged := seriesByFamily{}
	for _, part := range parts {
		for family, series := range part.now {
			merged[family] = append(merged[family], series...)
		}
	}
	return Totals{now: merged}
}

// Since returns the growth of the counters and histograms. Gauges keep their latest value.
func (t Totals) Since(earlier Totals) Totals {
	return Totals{now: t.now, before: earlier.now}
}

// Cumulative undoes [Totals.Since]: it returns the counters themselves.
func (t Totals) Cumulative() Totals {
	return Totals{now: t.now}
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
	t.eachSeries(family, func(now, before *dto.Metric) {
		sums[groupKey(now, labels...)] += metric.Value(now) - metric.Value(before)
	})
	return sums
}

// histogramsBy sums a native histogram by one of its labels.
func (t Totals) histogramsBy(family, label string) map[string]histogram.Counts {
	sums := map[string]histogram.Counts{}
	t.eachSeries(family, func(now, before *dto.Metric) {
		key := groupKey(now, label)
		if sums[key] == nil {
			sums[key] = histogram.Counts{}
		}
		sums[key].Add(now.GetHistogram())
		sums[key].Subtract(before.GetHistogram())
	})
	return sums
}

// eachSeries visits a family's series, each with the earlier sample to subtract from it.
// That is nil for a gauge, and for a series that is new or has restarted.
func (t Totals) eachSeries(family string, visit func(now, before *dto.Metric)) {
	earlier := map[string]*dto.Metric{}
	for _, series := range t.before[family] {
		earlier[seriesKey(series)] = series
	}

	for _, now := range t.now[family] {
		before := earlier[seriesKey(now)]
		if now.GetGauge() != nil || restarted(now, before) {
			before = nil
		}
		visit(now, before)
	}
}

// restarted reports whether a counter or a histogram has gone down.
func restarted(now, before *dto.Metric) bool {
	if metric.Value(now) < metric.Value(before) {
		return true
	}
	return now.GetHistogram().GetSampleCount() < before.GetHistogram().GetSampleCount()
}

// groupKey joins the values of some labels. It is printable, since a scrape can come from anywhere.
func groupKey(series *dto.Metric, labels ...string) string {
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
