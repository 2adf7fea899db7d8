package kernelclass

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// In a process that communicates, a graph computes only if the list of its kernels says so. A sample of its nodes is
// not enough: one rank may have had a sample where another has not, and their times must compare.

// maxGraphs is how many lists a table remembers. Then it starts again, since those of graphs in use are repeated.
const maxGraphs = 1 << 14

func (t *Table) ofGraph(graph uint32) Class {
	if t.communicates && !t.onlyComputes[graph] {
		return Unknown
	}
	return Compute
}

// Add learns from a batch which graphs may have collectives.
func (t *Table) Add(b *gpulog.Batch) {
	for _, kernel := range b.GraphKernels {
		t.addListed(kernel)
	}
	if !t.communicates && hasSampledNodes(b.Work) {
		t.classifyKernels(b.Work)
	}
}

func (t *Table) addListed(kernel gpulog.GraphKernel) {
	soFar, known := t.onlyComputes[kernel.Graph]
	if t.onlyComputes == nil || !known && len(t.onlyComputes) >= maxGraphs {
		t.onlyComputes = map[uint32]bool{}
	}

	hasName := t.process.Name(kernel.Name) != gpulog.Other
	computes := t.OfKernel(kernel.Name) == Compute && hasName
	t.onlyComputes[kernel.Graph] = computes && (soFar || !known)
}

// hasSampledNodes spares most batches a pass over their work. A reader puts a launch together from such nodes, and
// what a reader makes comes last.
func hasSampledNodes(work []gpulog.Work) bool {
	for i := range slices.Backward(work) {
		flags := work[i].Flags
		if flags&(gpulog.Derived|gpulog.Folded) == 0 {
			return false
		}
		if flags&(gpulog.Derived|gpulog.Split) == gpulog.Derived {
			return true
		}
	}
	return false
}

func (t *Table) classifyKernels(work []gpulog.Work) {
	for i := range work {
		if work[i].Kind == gpulog.Kernel {
			t.OfKernel(work[i].Name)
		}
	}
}
