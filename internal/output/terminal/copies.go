package terminal

import (
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// copyTable has copies from host to host last, and with no time, since that is not the device's.
func copyTable(t totals.Totals, calls callsColumn) *table {
	all := t.Copies()
	onHost := slices.IndexFunc(all, func(c totals.Copies) bool { return c.Direction == gpulog.HostToHost.String() })
	if onHost >= 0 {
		last := all[onHost]
		last.Direction += ", not on the GPU"
		last.Seconds = 0
		all = append(slices.Delete(all, onHost, onHost+1), last)
	}
	estimated := t.Coverage(gpulog.Copy).IsEstimated()

	table := newTable("BYTES", "TIME", calls.heading(), "COPIES")
	for _, c := range all {
		name := strings.ReplaceAll(c.Direction, "_", " ")
		if c.Memory != totals.AnyMemory {
			name += ", " + string(c.Memory)
		}
		table.add(
			phrase.Size(c.Bytes),
			unlessZero(c.Seconds, phrase.Duration),
			unlessZero(c.Calls, calls.format),
			marked(name, estimated && c.Seconds > 0),
		)
	}
	return table
}
