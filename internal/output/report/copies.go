package report

import (
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// copies has those from host to host last, and with no time, since that is not the device's.
func (r *Report) copies() *Table {
	all := r.sum.Copies()
	onHost := slices.IndexFunc(all, func(c totals.Copies) bool { return c.Direction == gpulog.HostToHost.String() })
	if onHost >= 0 {
		last := all[onHost]
		last.Direction += ", not on the GPU"
		last.Seconds = 0
		all = append(slices.Delete(all, onHost, onHost+1), last)
	}
	estimated := r.sum.Coverage(gpulog.Copy).IsEstimated()

	table := newTable("Copies", "BYTES", "TIME", r.calls.heading(), "COPIES")
	for _, c := range all {
		kind := strings.ReplaceAll(c.Direction, "_", " ")
		if c.Memory != totals.AnyMemory {
			kind += ", " + string(c.Memory)
		}
		table.add(
			figure(c.Bytes, phrase.Size),
			unlessZero(c.Seconds, phrase.Duration),
			unlessZero(c.Calls, r.calls.format),
			words(kind).marked(estimated && c.Seconds > 0),
		)
	}
	return table
}
