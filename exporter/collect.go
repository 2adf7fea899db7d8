package exporter

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

// Describe implements prometheus.Collector.
func (e *Exporter) Describe(ch chan<- *prometheus.Desc) {
	for _, t := range e.tables {
		for _, family := range t.families {
			ch <- family.Desc
		}
	}
}

// Collect implements prometheus.Collector.
func (e *Exporter) Collect(ch chan<- prometheus.Metric) {
	for _, t := range e.tables {
		for column, family := range e.scrape(t) {
			for _, series := range family.GetMetric() {
				ch <- builtMetric{desc: t.families[column].Desc, series: series}
			}
		}
	}
}

// Gather implements prometheus.Gatherer, at a fraction of the cost of collecting through a registry.
func (e *Exporter) Gather() ([]*dto.MetricFamily, error) {
	var families []*dto.MetricFamily
	for _, t := range e.tables {
		for _, family := range e.scrape(t) {
			if len(family.GetMetric()) > 0 {
				families = append(families, family)
			}
		}
	}
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return families, nil
}

// scrape returns a family for each column of t. It holds up the drain only while it copies this one table.
func (e *Exporter) scrape(t *table) []*dto.MetricFamily {
	e.mu.Lock()
	defer e.mu.Unlock()
	t.settle(time.Now())
	return t.snapshot()
}

// builtMetric is a prometheus.Metric whose protobuf form exists already.
type builtMetric struct {
	desc   *prometheus.Desc
	series *dto.Metric
}

func (b builtMetric) Desc() *prometheus.Desc { return b.desc }

func (b builtMetric) Write(m *dto.Metric) error {
	m.Label = b.series.Label
	m.Counter = b.series.Counter
	m.Gauge = b.series.Gauge
	m.Histogram = b.series.Histogram
	return nil
}
