package exporter

import (
	"cmp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// addLines takes the time that a batch has added to each stack. A process with no stacks gets no series.
func (p *process) addLines(found *analysis.Findings) {
	if !stacks.HasAny(p.source) {
		return
	}
	for _, gain := range found.Stacks.Gains() {
		nanoseconds := float64(gain.Nanoseconds)
		p.lineRow(gain, found.Lines).add(catalog.Value, nanoseconds)
	}
}

func (p *process) lineRow(gain stacks.Gain, lines *stacks.Lines) *row {
	key := refKey{table: catalog.KernelLines, variant: uint8(gain.Kind)}
	what := gain.Name
	switch gain.Kind {
	case gpulog.Copy:
		what = uint32(gain.Direction)
	case gpulog.Graph:
		what = gain.Graph
	}

	// A stack or a name that is not known may still come, so its row is kept under that of none.
	line := lines.Of(gain.Stack)
	if line == "" {
		gain.Stack = 0
	}
	if gain.Kind == gpulog.Kernel && p.source.Name(what) == gpulog.Other {
		what = 0
	}
	key.id = uint64(gain.Stack)<<32 | uint64(what)

	return p.cachedRow(key, float64(gain.Nanoseconds), func() []string {
		work := gpulog.Work{Kind: gain.Kind, Name: gain.Name, Graph: gain.Graph, Direction: gain.Direction}
		return []string{kernelname.OfWork(p.source, &work).Label, cmp.Or(line, stacks.Unknown)}
	})
}
