package totals

import (
	"iter"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Series is one series of a counter or a gauge.
type Series struct{ sample sample }

// Label returns the printable value of a label, or "".
func (s Series) Label(name string) string { return text.Printable(metric.Label(s.sample.now, name)) }

// Value returns the series' value, or its growth.
func (s Series) Value() float64 { return s.sample.value() }

// Each yields the series of a family. Merged totals can have several with the same labels.
func (t Totals) Each(family string) iter.Seq[Series] {
	return func(yield func(Series) bool) {
		for _, s := range t.samples[family] {
			if !yield(Series{sample: s}) {
				return
			}
		}
	}
}

// Median returns the middle one of some values, or the mean of the middle two. There must be at least one.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	lower := sorted[(len(sorted)-1)/2]
	upper := sorted[len(sorted)/2]
	return (lower + upper) / 2
}
