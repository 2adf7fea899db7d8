package answer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// workload is where the time of one workload went, in seconds that are summed over its ranks and devices.
type workload struct {
	name    string
	elapsed map[string]float64 // by rank
	idle    map[string]float64 // by rank
	reasons map[string]*reason
	gpus    map[[2]string]bool // each rank's devices

	steps, stepSeconds float64

	estimated   bool // by light timers
	afterWarmUp bool
}

// reason is one reason for idle time.
type reason struct {
	name    string
	seconds float64
	byLine  map[string]float64 // seconds
	calls   map[string]float64 // by line
}

func sum(values map[string]float64) float64 {
	var total float64
	for _, key := range slices.Sorted(maps.Keys(values)) {
		total += values[key]
	}
	return total
}

func (w *workload) seconds() float64 { return sum(w.elapsed) }

// gpuCount returns how many pairs of a rank and a device its seconds are of.
func (w *workload) gpuCount() int { return max(len(w.gpus), len(w.elapsed)) }

func (w *workload) reason(name string) *reason {
	if w.reasons[name] == nil {
		w.reasons[name] = &reason{name: name, byLine: map[string]float64{}, calls: map[string]float64{}}
	}
	return w.reasons[name]
}

func (w *workload) costliestReasons() []*reason {
	return slices.SortedFunc(maps.Values(w.reasons), func(a, b *reason) int {
		return cmp.Or(cmp.Compare(b.seconds, a.seconds), cmp.Compare(a.name, b.name))
	})
}

// workloadsOf returns those that have elapsed time, the longest first.
func workloadsOf(t totals.Totals) []*workload {
	byName := map[string]*workload{}
	for s := range t.Each("gpu_workload_elapsed_seconds_total") {
		name := s.Label("workload")
		if byName[name] == nil {
			byName[name] = newWorkload(name)
		}
		byName[name].elapsed[s.Label("rank")] += s.Value()
	}

	for family, add := range readers {
		for s := range t.Each(family) {
			if w := byName[s.Label("workload")]; w != nil {
				add(w, s)
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *workload) int {
		return cmp.Or(cmp.Compare(b.seconds(), a.seconds()), cmp.Compare(a.name, b.name))
	})
}

func newWorkload(name string) *workload {
	return &workload{
		name:    name,
		elapsed: map[string]float64{},
		idle:    map[string]float64{},
		reasons: map[string]*reason{},
		gpus:    map[[2]string]bool{},
	}
}

// readers add a series of each family to its workload.
var readers = map[string]func(*workload, totals.Series){
	"gpu_workload_idle_seconds_total": func(w *workload, s totals.Series) {
		w.idle[s.Label("rank")] += s.Value()
		w.reason(s.Label("reason")).seconds += s.Value()
	},
	"gpu_line_idle_seconds_total": func(w *workload, s totals.Series) {
		if line := s.Label("line"); line != gpulog.Other {
			w.reason(s.Label("reason")).byLine[line] += s.Value()
		}
	},
	"gpu_line_synchronisations_total": func(w *workload, s totals.Series) {
		w.reason(s.Label("reason")).calls[s.Label("line")] += s.Value()
	},
	"gpu_workload_busy_seconds_total": func(w *workload, s totals.Series) {
		w.gpus[[2]string{s.Label("rank"), s.Label("uuid")}] = true
	},
	"gpu_workload_inferred_steps_total":        func(w *workload, s totals.Series) { w.steps += s.Value() },
	"gpu_workload_inferred_step_seconds_total": func(w *workload, s totals.Series) { w.stepSeconds += s.Value() },
}
