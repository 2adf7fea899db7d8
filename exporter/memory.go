package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// maxMemoryRows bounds the devices that workloads can claim to have.
const maxMemoryRows = 2048

// runningPeaks is a value that a row of allocated memory keeps past its columns: the sum of the peaks of the
// processes that are running.
const runningPeaks = catalog.AllocatedPeak + 1

func (p *process) addMemory(records []gpulog.Memory) {
	for _, m := range records {
		p.setHeld(p.row(catalog.Allocated, p.memoryUUID(m), m.Kind.String()), m)
	}
	p.countRecords("memory", uint64(len(records)))
}

func (p *process) memoryUUID(m gpulog.Memory) string {
	switch {
	case m.Kind != gpulog.DeviceMemory:
		return ""
	case len(p.tables[catalog.Allocated].rows) >= maxMemoryRows:
		return gpulog.Other
	default:
		return analysis.DeviceLabel(p.source, m.Device)
	}
}

// setHeld replaces this process's part of a row, which sums the processes of a workload.
func (p *process) setHeld(r *row, now gpulog.Memory) {
	before := p.held[r]
	p.held[r] = now

	if now.PeakOnly == 0 {
		r.add(catalog.AllocatedNow, float64(now.Bytes)-float64(before.Bytes))
	}
	r.values[runningPeaks] += float64(now.Peak) - float64(before.Peak)
	r.set(catalog.AllocatedPeak, max(r.values[catalog.AllocatedPeak], r.values[runningPeaks]))
}

func (p *process) releaseMemory() {
	for r, held := range p.held {
		p.setHeld(r, gpulog.Memory{PeakOnly: held.PeakOnly})
	}
}
