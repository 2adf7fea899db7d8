package gpulog

import (
	"cmp"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// GraphKernel says that a graph has so many nodes of one kernel. A graph's whole list comes at its first launch, and
// again about every 30 seconds while it is in use.
type GraphKernel struct {
	Graph uint32
	Name  uint32 `gpulog:"name"`
	Nodes uint32
	_     uint32
}

var graphKernelRules = rules[GraphKernel]{
	valid:  (*GraphKernel).valid,
	fold:   foldGraphKernels,
	pooled: true,
	encode: encodeGraphKernels,
}

func (g *GraphKernel) valid(*Process) bool { return g.Graph != 0 && g.Name < MaxNames }

// encodeGraphKernels gives each graph's list a frame of its own, since a reader may end a batch after any frame.
func encodeGraphKernels(e *encoder, number frames.Kind, records []GraphKernel) {
	const longestList = 4000 // that fits in a frame

	records = slices.Clone(records)
	slices.SortStableFunc(records, func(a, b GraphKernel) int { return cmp.Compare(a.Graph, b.Graph) })
	for len(records) > 0 {
		length := 1
		for length < min(len(records), longestList) && records[length].Graph == records[0].Graph {
			length++
		}
		encodeFrame(e, number, records[:length])
		records = records[length:]
	}
}

// foldGraphKernels keeps the last record of each kernel of each graph, while there is room for detail.
func foldGraphKernels(t *totals, records []GraphKernel, _ *Process) {
	latest := indexOf[GraphKernel](t, &t.GraphKernels)
	for _, g := range records {
		key := GraphKernel{Graph: g.Graph, Name: t.from.name(g.Name)}
		if latest.find(key) == nil && t.room.left < forBuckets {
			t.room.shed++
			continue
		}
		latest.at(key, key).Nodes = g.Nodes
	}
}
