package report

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// Graphs has the whole time of each CUDA graph. It is empty while no graph is split, since the table of kernels
// then has the same rows.
func (r *Report) Graphs() *Table {
	t := r.steady.sum()
	table := newTable("CUDA graphs", "TIME", r.calls.heading(), "MEAN", "GRAPH")
	table.RowsAre = "graphs"
	whole, _ := t.Sum("gpu_graph_seconds_total")
	unsplit, _ := t.Sum("gpu_graph_unsplit_seconds_total")
	const rounding = 1e-6
	if whole-unsplit < rounding {
		return table
	}

	labels := []string{"graph"}
	if len(t.By("gpu_graph_seconds_total", "workload")) > 1 {
		labels = append(labels, "workload")
	}
	seconds := t.By("gpu_graph_seconds_total", labels...)
	launches := t.By("gpu_graph_launches_total", labels...)
	untimed := t.By("gpu_graph_untimed_launches_total", labels...)
	estimated := t.Coverage(gpulog.Graph).IsEstimated()

	for _, graph := range largestFirst(seconds) {
		table.add(
			figure(seconds[graph], phrase.Duration),
			unlessZero(launches[graph], r.calls.format),
			figure(seconds[graph]/(launches[graph]-untimed[graph]), phrase.Duration),
			name(graph).marked(estimated),
		)
	}
	return table
}
