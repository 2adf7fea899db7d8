package terminal

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// losses returns the last lines of a summary, which say what its tables lack.
func losses(t totals.Totals, width int) []string {
	read, _ := t.Sum("gpu_exporter_records_total")
	lines := []string{whole(read) + " records read; dropped: " + droppedRecords(t)}

	untimed := t.By("gpu_exporter_untimed_processes_total", "reason")
	for _, reason := range largestFirst(untimed) {
		lines = append(lines, "Processes whose timers were "+reason+": "+whole(untimed[reason]))
	}

	if unclean, _ := t.Sum("gpu_exporter_unclean_exits_total"); unclean > 0 {
		lines = append(lines, "Processes that ended abruptly, without their last kernels: "+whole(unclean))
	}
	return fitAll(lines, width)
}

func droppedRecords(t totals.Totals) string {
	dropped := t.By("gpu_exporter_records_dropped_total", "reason")
	var counts []string
	for _, reason := range largestFirst(dropped) {
		counts = append(counts, whole(dropped[reason])+" "+reason)
	}
	if len(counts) == 0 {
		return "none"
	}
	return strings.Join(counts, ", ")
}
