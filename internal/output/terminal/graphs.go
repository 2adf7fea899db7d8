package terminal

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// graphTable has the whole time of each CUDA graph. It is empty while no graph is split, since the table of kernels
// then has the same rows.
func graphTable(t totals.Totals, calls callsColumn) *table {
	table := newTable("TIME", calls.heading(), "MEAN", "GRAPH")
	table.rowsAre = "graphs"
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
			phrase.Duration(seconds[graph]),
			unlessZero(launches[graph], calls.format),
			phrase.Duration(seconds[graph]/(launches[graph]-untimed[graph])),
			marked(graph, estimated),
		)
	}
	return table
}
