package terminal

import (
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// collectiveTable adds up all ranks and communicators. Its times are those of the calls that were timed.
func collectiveTable(t totals.Totals, calls callsColumn) *table {
	counts := t.By("gpu_collective_calls_total", "operation")
	bytes := t.By("gpu_collective_bytes_total", "operation")
	timed := t.By("gpu_collective_timed_calls_total", "operation")
	seconds := t.By("gpu_collective_timed_seconds_total", "operation")
	busBytes := t.By("gpu_collective_timed_bus_bytes_total", "operation")

	table := newTable("BYTES", "TIMED", "TIME", calls.heading(), "MEAN", "BUS", "COLLECTIVE")
	table.optional = []string{"MEAN"}
	for _, operation := range totals.KeysByLargest(bytes) {
		if counts[operation] == 0 {
			continue
		}

		var share, mean, bandwidth string
		if timed[operation] < counts[operation] {
			share = smallPercent(timed[operation] / counts[operation])
		}
		if seconds[operation] > 0 {
			mean = phrase.Duration(seconds[operation] / timed[operation])
			bandwidth = phrase.Digits(busBytes[operation]/seconds[operation]/1e9) + " GB/s"
		}
		table.add(
			phrase.Size(bytes[operation]),
			share,
			unlessZero(seconds[operation], phrase.Duration),
			calls.format(counts[operation]),
			mean,
			bandwidth,
			operation,
		)
	}
	return table
}
