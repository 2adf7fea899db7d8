package exporter

import (
	"slices"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// snapshot returns a family for each column, with its series in the order of their labels.
// Their parts come from a few large allocations.
func (t *table) snapshot() []*dto.MetricFamily {
	byLabels := func(a, b *row) int { return slices.Compare(a.labels, b.labels) }
	slices.SortFunc(t.shown, byLabels)
	rows := t.shown
	if len(t.retired) > 0 {
		rows = slices.SortedFunc(slices.Values(slices.Concat(rows, t.retired)), byLabels)
	}
	families := make([]*dto.MetricFamily, len(t.columns))
	for i := range t.columns {
		c := &t.columns[i]
		present := rows
		if c.optional {
			t.spare = append(t.spare[:0], rows...)
			present = slices.DeleteFunc(t.spare, func(r *row) bool {
				return r.has&(1<<i) == 0 || c.kind == metric.Gauge && r.isOther && t.open > 0
			})
		}
		families[i] = &dto.MetricFamily{Name: &c.name, Help: &c.help, Type: &c.kind, Metric: c.series(i, present)}
	}
	return families
}

func (c *column) series(i int, rows []*row) []*dto.Metric {
	pointers, metrics := make([]*dto.Metric, len(rows)), make([]dto.Metric, len(rows))
	var values []float64
	var counters []dto.Counter
	if c.kind != metric.Histogram {
		values = make([]float64, len(rows))
	}
	if c.kind == metric.Counter {
		counters = make([]dto.Counter, len(rows))
	}
	for n, r := range rows {
		m := &metrics[n]
		switch pointers[n], m.Label = m, r.pairs; c.kind {
		case metric.Histogram:
			if m.Histogram = r.spreads[i].Proto(c.classic); r.exemplar != nil {
				m.Histogram.Exemplars = []*dto.Exemplar{r.exemplar}
			}
		case metric.Gauge:
			values[n], m.Gauge = r.values[i]/c.per, &dto.Gauge{Value: &values[n]}
		default:
			values[n], counters[n].Value, m.Counter = r.values[i]/c.per, &values[n], &counters[n]
			if i == seconds {
				m.Counter.Exemplar = r.exemplar
			}
		}
	}
	return pointers
}
