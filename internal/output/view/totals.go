// Package view shows gathered metrics to a person at a shell.
package view

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Totals is what an exporter has counted, or has counted since an earlier scrape.
type Totals struct {
	now, before map[string][]*dto.Metric
}

// NewTotals takes the families of a scrape.
func NewTotals(families []*dto.MetricFamily) Totals {
	t := Totals{now: map[string][]*dto.Metric{}}
	for _, f := range families {
		t.now[f.GetName()] = f.GetMetric()
	}
	return t
}

// Since returns the growth of the counters.
func (t Totals) Since(earlier Totals) Totals { return Totals{t.now, earlier.now} }

// Total returns the counters themselves.
func (t Totals) Total() Totals { return Totals{now: t.now} }

func keyOf(m *dto.Metric, labels []string) string {
	values := make([]string, len(labels))
	for i, name := range labels {
		values[i] = text.Printable(metric.Label(m, name))
	}
	return strings.Join(values, " ")
}

func identity(m *dto.Metric) string {
	var id strings.Builder
	for _, pair := range m.GetLabel() {
		id.WriteString(pair.GetValue() + "\x00")
	}
	return id.String()
}

// each passes on a family's series, each with its earlier self, or nil if it is new or has restarted.
func (t Totals) each(family string, f func(now, before *dto.Metric)) {
	earlier := map[string]*dto.Metric{}
	for _, m := range t.before[family] {
		earlier[identity(m)] = m
	}
	for _, m := range t.now[family] {
		before := earlier[identity(m)]
		if m.GetGauge() != nil || metric.Value(before) > metric.Value(m) || before.GetHistogram().GetSampleCount() > m.GetHistogram().GetSampleCount() {
			before = nil
		}
		f(m, before)
	}
}

// By sums a counter or gauge by some of its labels, joined with spaces.
func (t Totals) By(family string, labels ...string) map[string]float64 {
	sums := map[string]float64{}
	t.each(family, func(now, before *dto.Metric) { sums[keyOf(now, labels)] += metric.Value(now) - metric.Value(before) })
	return sums
}

func (t Totals) sum(family string) float64 { return t.By(family)[""] }

func (t Totals) spreads(family, label string) map[string]histogram.Counts {
	all := map[string]histogram.Counts{}
	t.each(family, func(now, before *dto.Metric) {
		key := keyOf(now, []string{label})
		if all[key] == nil {
			all[key] = histogram.Counts{}
		}
		all[key].Add(now.GetHistogram(), 1)
		all[key].Add(before.GetHistogram(), -1)
	})
	return all
}

// Work is a kernel's, or a graph's, part in the totals.
type Work struct {
	Name           string
	Calls, Seconds float64 // Calls is 0 if not known
	spread         histogram.Counts
}

// estimated marks a kernel's share of the time in graphs, which comes from a sample of their launches.
const estimated = "≈ "

// Work returns all of the device's work but copies, the longest first. Time in graphs is split
// among their kernels where a sample allows.
func (t Totals) Work() (all []Work) {
	add := func(calls, seconds, suffix string, spreads map[string]histogram.Counts) {
		counts := t.By(calls, "kernel")
		for name, s := range t.By(seconds, "kernel") {
			if s > 0 || counts[name] > 0 {
				all = append(all, Work{name + suffix, counts[name], s, spreads[name]})
			}
		}
	}
	add("gpu_kernel_launches_total", "gpu_kernel_seconds_total", "", t.spreads("gpu_kernel_duration_seconds", "kernel"))
	add("gpu_quda_calls_total", "gpu_quda_modeled_seconds_total", " (modeled)", nil)
	if len(all) == 0 {
		add("gpu_quda_traced_calls_total", "gpu_quda_traced_modeled_seconds_total", " (modeled)", nil)
	}
	if len(all) == 0 {
		add("gpu_quda_async_calls_total", "gpu_quda_async_modeled_seconds_total", " (modeled, async)", nil)
	}
	const sampled = "gpu_graph_kernel_sampled_seconds_total"
	inGraphs, sample := t.sum("gpu_graph_unsplit_seconds_total"), t.Total().sum(sampled)
	if inGraphs > 0 && sample == 0 {
		all = append(all, Work{Name: "CUDA graphs", Calls: t.sum("gpu_graph_launches_total"), Seconds: inGraphs})
	}
	for name, s := range t.Total().By(sampled, "kernel") {
		if inGraphs > 0 && s > 0 {
			all = append(all, Work{Name: estimated + name, Seconds: inGraphs * s / sample})
		}
	}
	slices.SortFunc(all, func(a, b Work) int { return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Name, b.Name)) })
	return all
}

// largest returns the keys with a value above 0, the largest first.
func largest(values map[string]float64) []string {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(values)), func(k string) bool { return values[k] <= 0 })
	slices.SortStableFunc(keys, func(a, b string) int { return cmp.Compare(values[b], values[a]) })
	return keys
}
