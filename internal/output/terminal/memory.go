package terminal

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// memoryLines returns a line with the peaks of memory and an empty one, or nothing if none was held on a device.
// Peaks of separate workloads or files need not have come at one time, so it gives the highest and not their sum.
func memoryLines(t totals.Totals, s Screen) []string {
	peaks := map[string]float64{}
	devices := map[string]bool{}
	for series := range t.Each("gpu_workload_allocated_peak_bytes") {
		kind := series.Label("kind")
		peaks[kind] = max(peaks[kind], series.Value())
		if kind == gpulog.DeviceMemory.String() {
			devices[series.Label("uuid")] = true
		}
	}

	onDevice := peaks[gpulog.DeviceMemory.String()]
	if onDevice == 0 {
		return nil
	}
	parts := []string{phrase.Size(onDevice) + " on the GPU"}
	if len(devices) > 1 {
		parts[0] = phrase.Size(onDevice) + " on the fullest GPU"
	}
	if pinned := peaks[gpulog.PinnedMemory.String()]; pinned > 0 {
		parts = append(parts, phrase.Size(pinned)+" pinned")
	}
	if host := peaks[gpulog.HostMemory.String()]; host > 0 {
		parts = append(parts, phrase.Size(host)+" on the host")
	}
	return append(wrapAll([]string{"Memory peaks: " + strings.Join(parts, ", ") + "."}, s.Width), "")
}
