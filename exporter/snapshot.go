package exporter

import (
	"slices"
	"time"

	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// snapshot returns a family for each column, with its series in the order of their labels. It copies the values, so
// the result may be read without the lock. The parts of a family come from a few large allocations.
func (t *table) snapshot() []*dto.MetricFamily {
	slices.SortFunc(t.shown, compareLabels) // in place, so that the next scrape finds them in order
	families := make([]*dto.MetricFamily, len(t.Columns))
	for i := range t.Columns {
		column := &t.Columns[i]
		families[i] = &dto.MetricFamily{
			Name:   &column.Name,
			Help:   &column.Help,
			Type:   &column.Type,
			Metric: t.series(i, t.rowsWith(i, t.shown)),
		}
	}
	return families
}

// rowsWith returns those of the rows that have a series in a column. The result is valid until the next call.
func (t *table) rowsWith(column int, rows []*row) []*row {
	if !t.Columns[column].Optional {
		return rows
	}

	// An "other" row stands for many things, and the last value of one of them would say nothing.
	hideOther := t.Columns[column].Type == metric.Gauge
	t.scratch = t.scratch[:0]
	for _, r := range rows {
		hidden := hideOther && r.state == other
		if r.present.has(column) && !hidden {
			t.scratch = append(t.scratch, r)
		}
	}
	return t.scratch
}

func (t *table) series(column int, rows []*row) []*dto.Metric {
	metrics := make([]dto.Metric, len(rows))
	series := make([]*dto.Metric, len(rows))
	for i, r := range rows {
		metrics[i].Label = r.series.pairs
		series[i] = &metrics[i]
	}

	switch t.Columns[column].Type {
	case metric.Histogram:
		t.fillHistograms(series, column, rows)
	case metric.Gauge:
		t.fillGauges(series, column, rows)
	default:
		t.fillCounters(series, column, rows)
	}
	return series
}

func (t *table) fillHistograms(series []*dto.Metric, column int, rows []*row) {
	var buckets []float64
	if t.classicBuckets {
		buckets = t.Columns[column].Buckets
	}
	for i, r := range rows {
		series[i].Histogram = r.histograms[column].Proto(buckets)
		series[i].Histogram.CreatedTimestamp = t.createdTime(r, column)
		if r.exemplar != nil {
			series[i].Histogram.Exemplars = []*dto.Exemplar{r.exemplar}
		}
	}
}

func (t *table) fillGauges(series []*dto.Metric, column int, rows []*row) {
	values := t.values(column, rows)
	gauges := make([]dto.Gauge, len(rows))
	for i := range rows {
		gauges[i].Value = &values[i]
		series[i].Gauge = &gauges[i]
	}
}

func (t *table) fillCounters(series []*dto.Metric, column int, rows []*row) {
	values := t.values(column, rows)
	counters := make([]dto.Counter, len(rows))
	for i, r := range rows {
		counters[i].Value = &values[i]
		counters[i].CreatedTimestamp = t.createdTime(r, column)
		if column == catalog.Seconds {
			counters[i].Exemplar = r.exemplar
		}
		series[i].Counter = &counters[i]
	}
}

// createdTime returns when a series was zero, which is fixed when it is first shown. That is later than the scrape
// before, and so later than the time of any series that an earlier scrape showed.
func (t *table) createdTime(r *row, column int) *timestamppb.Timestamp {
	if r.series.created[column] == nil {
		r.series.created[column] = timestamppb.New(time.Unix(0, max(r.since, t.earliestBirth)))
	}
	return r.series.created[column]
}

// values returns a column of the rows, in base units.
func (t *table) values(column int, rows []*row) []float64 {
	values := make([]float64, len(rows))
	for i, r := range rows {
		values[i] = r.values[column] / t.Columns[column].PerUnit
	}
	return values
}
