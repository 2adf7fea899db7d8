package exporter

import (
	"cmp"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/catalog"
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
	for id, families := range e.scrape() {
		for column, family := range families {
			for _, series := range family.GetMetric() {
				ch <- builtMetric{desc: e.tables[id].families[column].Desc, series: series}
			}
		}
	}
}

// Gather implements prometheus.Gatherer, at a fraction of the cost of collecting through a registry.
func (e *Exporter) Gather() ([]*dto.MetricFamily, error) { return e.scrape().sorted(), nil }

// Totals is Gather for the whole of the exporter's life. It also has what was counted in series that have expired or
// lost their place, and the last values of processes that have ended. It splits all of a graph's time among its
// kernels, also that from before its first sample. Counters named gpu_warmup_… have what fell in the warm-up.
// It changes nothing that a scrape shows.
func (e *Exporter) Totals() ([]*dto.MetricFamily, error) {
	e.mu.Lock()
	defer e.mu.Unlock()

	e.showLastValues()
	var sums tableSet
	for id, t := range e.tables {
		sums[id] = t.totals()
	}
	for _, p := range e.processes {
		p.addSplits(p.graphs.Total(), func(id catalog.ID) rowFinder { return sums[id].row })
	}
	for _, r := range e.ranks.byKey {
		r.putLastValues(&sums)
	}

	var all snapshots
	for id, t := range sums {
		t.settle(time.Now(), neverEnded)
		all[id] = t.snapshot()
	}
	return all.sorted(e.warmUpFamilies(&sums)...), nil
}

func neverEnded(string) bool { return false }

// snapshots has a family for each column of each table.
type snapshots [len(catalog.Tables)][]*dto.MetricFamily

func (e *Exporter) scrape() *snapshots {
	e.mu.Lock()
	defer e.mu.Unlock()

	now := time.Now()
	e.cachesWereFull = false
	e.expireWorkloads(now)
	e.showLastValues()
	e.showRanks(now)
	for _, p := range e.processes {
		p.showGraphs()
	}
	var all snapshots
	for id, t := range e.tables {
		t.settle(now, e.hasEnded)
		all[id] = t.snapshot()
	}
	return &all
}

// sorted returns the families that have series, and those among some more, by name.
func (s *snapshots) sorted(more ...*dto.MetricFamily) []*dto.MetricFamily {
	families := append(slices.Concat(s[:]...), more...)
	families = slices.DeleteFunc(families, func(f *dto.MetricFamily) bool { return len(f.GetMetric()) == 0 })
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return families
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
