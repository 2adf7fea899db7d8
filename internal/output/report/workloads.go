package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/answer"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// WallTimes returns where the time of each workload went, if that was measured.
func (r *Report) WallTimes() []answer.WallTime { return answer.WallTimes(r.sum) }

// gpuSeconds returns the time of kernels and graphs by workload. It has those too that run, and have no such time.
func (r *Report) gpuSeconds() map[string]float64 {
	seconds := map[string]float64{}
	for _, family := range []string{"gpu_workload_kernel_seconds_total", "gpu_graph_seconds_total"} {
		for workload, s := range r.steady.sum().By(family, "workload") {
			seconds[workload] += s
		}
	}
	running := r.sum.By("gpu_workload_processes", "workload")
	maps.DeleteFunc(seconds, func(workload string, s float64) bool { return s == 0 && running[workload] == 0 })
	return seconds
}

// WorkloadNames returns those of the workloads that use a GPU, in the alphabet's order.
func (r *Report) WorkloadNames() []string { return slices.Sorted(maps.Keys(r.gpuSeconds())) }

// Workloads has a row for each of [Report.WorkloadNames].
func (r *Report) Workloads() *Table {
	seconds := r.gpuSeconds()
	wallTimes := map[string]answer.WallTime{}
	for _, w := range r.WallTimes() {
		wallTimes[w.Workload] = w
	}

	table := newTable("Workloads", "WORKLOAD", "GPU TIME", "IDLE", "STEP", "MOST IDLE TIME")
	table.RowsAre = "workloads"
	table.Optional = []string{"GPU TIME"}
	for _, workload := range slices.Sorted(maps.Keys(seconds)) {
		w, measured := wallTimes[workload]
		var idle Cell
		if measured {
			idle = figure(w.IdleShare, wholePercent).marked(w.Estimated)
		}
		table.add(
			name(workload),
			figure(seconds[workload], timeOf).marked(w.Estimated && seconds[workload] > 0),
			idle,
			unlessZero(w.StepSeconds, phrase.Duration),
			words(cmp.Or(w.MainReason, Nothing)),
		)
	}
	return table
}
