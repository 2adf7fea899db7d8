package view

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
)

// Run is the totals of each rank, or of each file where there are no ranks, by its name.
type Run map[string]Totals

// work returns each kernel's figures in each part of the run, with zeros where it did not run.
func (r Run) work() (seconds map[string][]float64, sums map[string]Work) {
	seconds, sums = map[string][]float64{}, map[string]Work{}
	for i, part := range slices.Sorted(maps.Keys(r)) {
		for _, w := range r[part].Work() {
			if seconds[w.Name] == nil {
				seconds[w.Name] = make([]float64, len(r))
			}
			seconds[w.Name][i] += w.Seconds
			sums[w.Name] = Work{Name: w.Name, Calls: sums[w.Name].Calls + w.Calls, Seconds: sums[w.Name].Seconds + w.Seconds}
		}
	}
	return seconds, sums
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// Merged returns one table for a run: each kernel's time in its fastest, median and slowest part.
func (r Run) Merged(s Screen) string {
	parts := slices.Sorted(maps.Keys(r))
	if len(parts) == 1 {
		return join([]string{Summary(r[parts[0]], 0, s)}, r.straggler(s))
	}
	seconds, sums := r.work()
	totals, all := map[string]float64{}, 0.0
	for name, w := range sums {
		totals[name], all = w.Seconds, all+w.Seconds
	}
	table := newTable("SHARE", "CALLS", "MIN", "MEDIAN", "MAX", "SLOWEST", "KERNEL")
	table.spare = []int{1, 0}
	for _, name := range largest(totals) {
		each, calls := seconds[name], ""
		if sums[name].Calls > 0 {
			calls = whole(sums[name].Calls)
		}
		table.add(percent(totals[name]/all), calls, duration(slices.Min(each)), duration(median(each)), duration(slices.Max(each)), parts[slices.Index(each, slices.Max(each))], name)
	}
	merged := Totals{now: map[string][]*dto.Metric{}}
	for _, t := range r {
		for name, series := range t.now {
			merged.now[name] = append(merged.now[name], series...)
		}
	}
	return join(table.render(s.Width, s.Rows), r.straggler(s), footer(merged, s.Width))
}

// straggler goes by compute time, because ranks that are well look slow in collectives: they wait there.
func (r Run) straggler(s Screen) []string {
	compute, unranked := map[string]float64{}, map[string]float64{}
	for part, t := range r {
		for key, seconds := range t.By("gpu_workload_busy_seconds_total", "kind", "rank") {
			if rank, ok := strings.CutPrefix(key, "compute "); ok && rank != "" {
				compute["rank "+rank] += seconds
			} else if ok {
				unranked[part] += seconds
			}
		}
	}
	if len(compute) == 0 {
		compute = unranked
	}
	order := largest(compute)
	if len(order) < 2 {
		return nil
	}
	slowest, usual := order[0], median(slices.Collect(maps.Values(compute)))
	return []string{fit(fmt.Sprintf("Slowest of %d: %s, with %s of compute, %s above the median.",
		len(order), slowest, duration(compute[slowest]), percent(compute[slowest]/usual-1)), s.Width)}
}

// Compare returns each kernel's time in two runs, the largest change first.
func Compare(before, after Run, s Screen) string {
	_, old := before.work()
	_, current := after.work()
	changes := map[string]float64{}
	var total [2]Work
	for i, run := range []map[string]Work{old, current} {
		for name, w := range run {
			changes[name] = math.Abs(current[name].Seconds-old[name].Seconds) + math.SmallestNonzeroFloat64
			total[i].Seconds += w.Seconds
		}
	}
	table := newTable("BEFORE", "AFTER", "CHANGE", "CALLS", "PER CALL", "KERNEL")
	table.spare = []int{3}
	row := func(name string, a, b Work) {
		table.add(duration(a.Seconds), duration(b.Seconds), change(a.Seconds, b.Seconds), change(a.Calls, b.Calls), change(a.Seconds/a.Calls, b.Seconds/b.Calls), name)
	}
	row("all kernels", total[0], total[1])
	for _, name := range largest(changes) {
		row(name, old[name], current[name])
	}
	return join(table.render(s.Width, s.Rows))
}

func change(before, after float64) string {
	switch ratio := after / before; {
	case math.IsNaN(ratio) || math.IsInf(before+after, 0):
		return ""
	case before == 0:
		return "new"
	case after == 0:
		return "gone"
	default:
		return fmt.Sprintf("%+.1f%%", 100*(ratio-1))
	}
}
