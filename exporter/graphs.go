package exporter

import (
	"iter"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/graphsplit"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

func (p *process) addGraph(w *gpulog.Work) {
	r := p.cachedRow(refKey{table: catalog.Graphs, id: uint64(w.Graph)}, float64(w.Duration()), func() []string {
		return []string{kernelname.GraphLabel(w.Graph)}
	})
	r.addLaunches(w, catalog.GraphUntimed)
}

// graphOwner returns the process that numbered the graphs of one of p's batches.
//
// That is p, unless it is a recording's pool. A pool has the sums of a rank's processes, whose samples may lie before
// the recording's cap. So if only one process of that rank has had graphs, the pool's are taken for its own.
func (p *process) graphOwner(b *gpulog.Batch) *process {
	if len(b.Work)+len(b.GraphKernels) == 0 || !p.source.IsPool() {
		return p
	}

	var owners []*process
	for _, other := range p.processes {
		if other.workload == p.workload && other.graphs.HasGraphs() && other.source.Rank() == p.source.Rank() {
			owners = append(owners, other)
		}
	}
	if len(owners) != 1 {
		return p
	}
	return owners[0]
}

// showGraphs gives the live tables the time that the process's graphs have had since the last call.
// The later it is called, the more of that time has a sample.
func (p *process) showGraphs() {
	p.addSplits(p.graphs.Recent(), func(id catalog.ID) rowFinder { return p.tables[id].row })
}

// keepSplits leaves graphs that the splitter will not have again to the totals.
func (p *process) keepSplits(splits iter.Seq[graphsplit.Split]) {
	p.addSplits(splits, func(id catalog.ID) rowFinder { return p.tables[id].history.namedRow })
	p.keepWarmUpSplits(splits)
}

func (p *process) trimGraphs() {
	for p.graphs.IsFull() {
		p.showGraphs()
		p.keepSplits(p.graphs.Trim())
	}
}

func (p *process) endGraphs() {
	p.showGraphs()
	p.keepSplits(p.graphs.Total())
	p.graphs.Close()
}

// rowFinder is like table.row.
type rowFinder func(weight float64, labels []string) *row

func (p *process) addSplits(splits iter.Seq[graphsplit.Split], finderOf func(catalog.ID) rowFinder) {
	addTime := func(id catalog.ID, label string, nanoseconds float64) {
		r := finderOf(id)(nanoseconds, p.labels(label))
		r.since = min(r.since, p.since) // it may be made at a scrape, long after the time began
		r.add(catalog.Value, nanoseconds)
	}

	for split := range splits {
		for _, part := range split.Parts {
			addTime(catalog.GraphKernels, part.Label, part.Nanoseconds)
			addTime(catalog.GraphClasses, part.Class.String(), part.Nanoseconds)
		}
		if split.Unsplit == 0 {
			continue
		}

		graph := kernelname.GraphLabel(split.Graph)
		addTime(catalog.UnsplitGraphs, graph, split.Unsplit)
		addTime(catalog.GraphClasses, catalog.UnsplitClass, split.Unsplit)
		for _, kernel := range split.List {
			r := finderOf(catalog.GraphNodes)(split.Unsplit, p.labels(graph, kernel.Label))
			r.set(catalog.Value, float64(kernel.Nodes))
		}
	}
}
