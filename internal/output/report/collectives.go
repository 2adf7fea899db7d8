package report

import (
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// collectives adds up all ranks and communicators. Its times are those of the calls that were timed.
func (r *Report) collectives() *Table {
	t := r.sum
	counts := t.By("gpu_collective_calls_total", "operation")
	bytes := t.By("gpu_collective_bytes_total", "operation")
	timed := t.By("gpu_collective_timed_calls_total", "operation")
	seconds := t.By("gpu_collective_timed_seconds_total", "operation")
	busBytes := t.By("gpu_collective_timed_bus_bytes_total", "operation")

	table := newTable("Collectives", "BYTES", "TIMED", "TIME", r.calls.heading(), "MEAN", "BUS", "COLLECTIVE")
	table.Optional = []string{"MEAN"}
	for _, operation := range totals.KeysByLargest(bytes) {
		if counts[operation] == 0 {
			continue
		}

		var share, mean, bandwidth Cell
		if timed[operation] < counts[operation] {
			share = figure(timed[operation]/counts[operation], smallPercent)
		}
		if seconds[operation] > 0 {
			mean = figure(seconds[operation]/timed[operation], phrase.Duration)
			bandwidth = figure(busBytes[operation]/seconds[operation], gigabytesPerSecond)
		}
		table.add(
			figure(bytes[operation], phrase.Size),
			share,
			unlessZero(seconds[operation], phrase.Duration),
			figure(counts[operation], r.calls.format),
			mean,
			bandwidth,
			words(operation),
		)
	}
	return table
}
