package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// peaks are the most bytes that were held. Those of separate workloads, files or devices need not have come at one
// time, so each is the highest and not their sum.
type peaks struct {
	device, pinned, host float64
	devices              map[string]bool // by UUID
}

const peaksFamily = "gpu_workload_allocated_peak_bytes"

func newPeaks() *peaks { return &peaks{devices: map[string]bool{}} }

func (p *peaks) add(series totals.Series) {
	switch series.Label("kind") {
	case gpulog.DeviceMemory.String():
		p.device = max(p.device, series.Value())
		p.devices[series.Label("uuid")] = true
	case gpulog.PinnedMemory.String():
		p.pinned = max(p.pinned, series.Value())
	case gpulog.HostMemory.String():
		p.host = max(p.host, series.Value())
	}
}

// Memory has the run's peaks in its intro, and a row for each workload in each part if there are several. It is empty
// if no memory was held on a device.
func (r *Report) Memory() *Table {
	all := newPeaks()
	table := newTable("Memory", "GPU PEAK", "PINNED", "HOST", "WHERE", "WORKLOAD")
	for _, part := range r.run.names() {
		byWorkload := map[string]*peaks{}
		for series := range r.run.Parts[part].Each(peaksFamily) {
			workload := series.Label("workload")
			byWorkload[workload] = cmp.Or(byWorkload[workload], newPeaks())
			byWorkload[workload].add(series)
			all.add(series)
		}
		for _, workload := range slices.Sorted(maps.Keys(byWorkload)) {
			r.addPeaks(table, byWorkload[workload], part, workload)
		}
	}
	if all.device == 0 {
		return table
	}

	table.Intro = []string{all.String()}
	table.SortBy(0)
	if len(table.Rows) == 1 {
		table.Rows = nil
	}
	return table
}

func (r *Report) addPeaks(table *Table, p *peaks, part, workload string) {
	if p.device == 0 {
		return
	}
	if len(r.run.Parts) == 1 {
		part = ""
	}
	table.add(
		figure(p.device, phrase.Size),
		unlessZero(p.pinned, phrase.Size),
		unlessZero(p.host, phrase.Size),
		words(part),
		name(workload),
	)
}

func (p *peaks) String() string {
	parts := []string{phrase.Size(p.device) + " on the GPU"}
	if len(p.devices) > 1 {
		parts[0] = phrase.Size(p.device) + " on the fullest GPU"
	}
	if p.pinned > 0 {
		parts = append(parts, phrase.Size(p.pinned)+" pinned")
	}
	if p.host > 0 {
		parts = append(parts, phrase.Size(p.host)+" on the host")
	}
	return "Memory peaks: " + strings.Join(parts, ", ") + "."
}
