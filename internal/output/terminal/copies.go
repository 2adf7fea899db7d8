package terminal

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// copyTable has copies from host to host last, and with no time, since that is not the device's.
func copyTable(t totals.Totals, calls callsColumn) *table {
	const onHost = "host_to_host"

	counts := t.By("gpu_memcpy_operations_total", "direction")
	bytes := t.By("gpu_memcpy_bytes_total", "direction")
	seconds := t.By("gpu_memcpy_seconds_total", "direction")
	seconds[onHost] = 0
	estimated := t.Coverage(gpulog.Copy).IsEstimated()

	table := newTable("BYTES", "TIME", calls.heading(), "COPIES")
	for _, direction := range totals.KeysByLargest(seconds) {
		if seconds[direction]+bytes[direction]+counts[direction] == 0 {
			continue
		}
		name := strings.ReplaceAll(direction, "_", " ")
		if direction == onHost {
			name += ", not on the GPU"
		}
		table.add(
			phrase.Size(bytes[direction]),
			unlessZero(seconds[direction], phrase.Duration),
			unlessZero(counts[direction], calls.format),
			marked(name, estimated && seconds[direction] > 0),
		)
	}
	return table
}
