package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/idle"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// addIdleTime takes the stretches that a batch has settled.
func (p *process) addIdleTime(found *analysis.Findings) {
	for _, s := range found.Idle.Stretches() {
		p.addStretch(s, found, func(id catalog.ID) rowFinder { return p.tables[id].row })
	}
}

// addStretch gives the rank all of its series, also those that stay at 0.
func (p *process) addStretch(s idle.Stretch, found *analysis.Findings, finderOf func(catalog.ID) rowFinder) {
	byReason := map[gpulog.IdleReason]float64{gpulog.Elsewhere: 0, gpulog.Synchronising: 0, gpulog.Launching: 0}
	var calls float64
	for _, part := range s.Parts {
		nanoseconds := float64(part.Nanoseconds)
		byReason[part.Reason] += nanoseconds
		calls += float64(part.Calls)

		line := found.Lines.Of(part.Stack)
		if line == "" {
			continue
		}
		r := finderOf(catalog.IdleLines)(nanoseconds, p.labels(part.Reason.String(), line))
		r.add(catalog.IdleLineSeconds, nanoseconds)
		if part.Calls > 0 {
			r.add(catalog.IdleLineCalls, float64(part.Calls))
		}
	}

	rank := text.Label(p.source.Rank())
	weight := float64(s.Nanoseconds)
	r := finderOf(catalog.Elapsed)(weight, p.labels(rank))
	r.add(catalog.ElapsedSeconds, weight)
	r.add(catalog.ElapsedSynchronisations, calls)
	for reason, nanoseconds := range byReason {
		finderOf(catalog.Idle)(weight, p.labels(reason.String(), rank)).add(catalog.Value, nanoseconds)
	}
}
