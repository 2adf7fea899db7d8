package exporter

import (
	"cmp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/lists"
)

// lineRef finds the row of the gains that last had one of the meter's slots.
type lineRef struct {
	gain stacks.Gain // with no time
	ref  *rowRef
}

const lineRefBytes = 40

// addLines takes the time that a batch has added to each stack. A process with no stacks gets no series.
func (p *process) addLines(found *analysis.Findings) {
	if !stacks.HasAny(p.source) {
		return
	}

	slots := found.Stacks.Slots()
	for i, gain := range found.Stacks.Gains() {
		nanoseconds := float64(gain.Nanoseconds)
		gain.Nanoseconds = 0
		ref := p.lineRef(gain, int(slots[i]), found.Lines)
		ref.in(p.tables[catalog.KernelLines], nanoseconds).add(catalog.Value, nanoseconds)
	}
}

func (p *process) lineRef(gain stacks.Gain, slot int, lines *stacks.Lines) *rowRef {
	added := lists.Lengthen(&p.cache.lines, slot+1)
	if added > 0 {
		p.chargeCache(added * lineRefBytes)
	}
	cached := &p.cache.lines[slot]
	if cached.ref != nil && cached.gain == gain {
		return cached.ref
	}

	// A stack or a name that is not known may still come, so until then the gain counts as one that has none.
	line := lines.Of(gain.Stack)
	if line == "" {
		gain.Stack = 0
	}
	if p.source.Name(gain.Name) == gpulog.Other {
		gain.Name = 0
	}
	cached.gain = gain
	cached.ref = p.cachedRef(lineKey(gain), func() []string {
		work := gpulog.Work{Kind: gain.Kind, Name: gain.Name, Graph: gain.Graph, Direction: gain.Direction}
		return []string{kernelname.OfWork(p.source, &work).Label, cmp.Or(line, stacks.Unknown)}
	})
	return cached.ref
}

// lineKey is the same for a kernel's gains in all graphs, and outside them.
func lineKey(gain stacks.Gain) refKey {
	what := gain.Name
	switch gain.Kind {
	case gpulog.Copy:
		what = uint32(gain.Direction)
	case gpulog.Graph:
		what = gain.Graph
	}
	return refKey{table: catalog.KernelLines, id: uint64(gain.Stack)<<32 | uint64(what), variant: uint8(gain.Kind)}
}
