// Package graphsplit divides the time of graphs that were timed whole among their kernels.
//
// A graph's time is divided only by the samples of that graph's own nodes. What no sample accounts for stays with the
// graph.
package graphsplit

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/lists"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	// A splitter may always keep the lower number of graphs, and up to the higher while the memory budget has room.
	minGraphs = 16
	maxGraphs = 1 << 14

	graphBytes  = 400
	kernelBytes = 170 // without its label
	stringBytes = 16

	// inUseFor is how long after its last record a graph is taken to be in use, in nanoseconds.
	inUseFor = int64(30 * time.Second)
)

// Splitter follows the graphs of one process, since each process numbers its own.
type Splitter struct {
	byStack bool
	process *gpulog.Process
	labels  []string // of the process's kernels, by the name's id; "" until it is needed

	graphs  map[uint32]*graph
	classes *kernelclass.Table // of the batch in hand
	now     int64
	batches uint64
	// nodesMixed is set once a recording has summed the nodes of several graphs. Any graph may then lack some.
	nodesMixed bool

	memory quota.Account
}

// New returns the splitter of a process. It ends with Close.
func New(p *gpulog.Process) *Splitter {
	return &Splitter{process: p, graphs: map[uint32]*graph{}, memory: quota.Account{Use: quota.Graphs}}
}

// NewByStack is New for a splitter that keeps a kernel's nodes apart by the stacks that they were captured at.
// All of its batches must be of one process.
func NewByStack() *Splitter {
	s := New(nil)
	s.byStack = true
	return s
}

// Close gives back the splitter's memory.
func (s *Splitter) Close() { s.memory.Close() }

// HasGraphs reports whether the process has used any.
func (s *Splitter) HasGraphs() bool { return len(s.graphs) > 0 }

// Begin starts a batch that was read at a time, and takes in its lists of kernels. The batch may also hold the sums
// that a recording made of the process's records, which have names of their own. Classes are those of the batch's
// process; a splitter from [NewByStack] needs none.
func (s *Splitter) Begin(b *gpulog.Batch, classes *kernelclass.Table, now int64) {
	s.classes = classes
	s.now = max(s.now, now)
	s.batches++

	for _, entry := range b.GraphKernels {
		g := s.graph(entry.Graph)
		if g.listedIn != s.batches {
			g.listedIn = s.batches
			g.clearList()
		}
		s.kernel(g, s.nodeOf(b.Process, &gpulog.Work{Name: entry.Name})).listed = entry.Nodes
	}
}

// AddLaunch takes a record of the batch in hand, of a graph whose nodes do not count as kernels in their own right.
func (s *Splitter) AddLaunch(w *gpulog.Work) {
	g := s.graph(w.Graph)
	nanoseconds := float64(w.Duration())
	g.total += nanoseconds
	g.unreported += nanoseconds
	if w.Flags&gpulog.Derived != 0 {
		g.traced += nanoseconds
	}
}

// AddNode takes a sampled node of the batch in hand, whose process is p.
func (s *Splitter) AddNode(p *gpulog.Process, w *gpulog.Work) {
	if w.Graph == 0 {
		s.nodesMixed = true
		return
	}

	g := s.graph(w.Graph)
	g.fade(s.now)
	if w.Kind == gpulog.Kernel {
		g.kernelNodes += uint64(w.Count)
	}
	s.kernel(g, s.nodeOf(p, w)).add(w)
}

func (s *Splitter) nodeOf(p *gpulog.Process, w *gpulog.Work) Node {
	switch {
	case s.byStack && w.Kind == gpulog.Kernel:
		return Node{Stack: w.Stack, Name: w.Name}
	case s.byStack:
		return Node{Stack: w.Stack, Kind: w.Kind, Direction: w.Direction}
	case w.Kind == gpulog.Kernel:
		return Node{Label: s.label(p, w.Name), Class: s.classes.FineOf(w.Name)}
	default:
		return Node{Label: kernelname.OfWork(p, w).Label, Class: kernelclass.Copying}
	}
}

func (s *Splitter) graph(id uint32) *graph {
	g := s.graphs[id]
	if g == nil {
		g = &graph{id: id, byNode: map[Node]*kernel{}}
		s.graphs[id] = g
		s.charge(g, graphBytes)
	}
	g.usedAt = s.now
	return g
}

func (s *Splitter) kernel(g *graph, node Node) *kernel {
	k := g.byNode[node]
	if k == nil {
		k = &kernel{Node: node}
		g.byNode[node] = k
		g.kernels = append(g.kernels, k)
		s.charge(g, kernelBytes)
	}
	return k
}

// charge never refuses, so that no graph has only some of its kernels. [Splitter.Trim] makes room between batches.
func (s *Splitter) charge(g *graph, bytes int) {
	g.bytes += bytes
	s.memory.Force(bytes)
}

func (s *Splitter) label(p *gpulog.Process, id uint32) string {
	name := p.Name(id)
	if p != s.process || name == gpulog.Other { // the name may still come
		return kernelname.Of(name).Label
	}

	added := lists.Lengthen(&s.labels, int(id)+1)
	if added > 0 {
		s.memory.Force(added * stringBytes)
	}
	if s.labels[id] == "" {
		s.labels[id] = kernelname.Of(name).Label
		s.memory.Force(quota.TextBytes(s.labels[id]))
	}
	return s.labels[id]
}

// inOrder returns the graphs by their ids, so that the same records give the same results.
func (s *Splitter) inOrder() []*graph {
	return slices.SortedFunc(maps.Values(s.graphs), func(a, b *graph) int { return cmp.Compare(a.id, b.id) })
}

// Recent yields the time that each graph has had since the last call, divided mostly by its latest samples.
func (s *Splitter) Recent() iter.Seq[Split] {
	return func(yield func(Split) bool) {
		for _, g := range s.inOrder() {
			nanoseconds := g.unreported
			g.unreported = 0
			if nanoseconds > 0 && !yield(s.split(g, nanoseconds, recent)) {
				return
			}
		}
	}
}

// Total yields all the time that each graph has had, divided by all of its samples. So it also divides the time from
// before a graph's first sample, and does not depend on the order of the records.
func (s *Splitter) Total() iter.Seq[Split] { return s.totalOf(s.inOrder()) }

func (s *Splitter) totalOf(graphs []*graph) iter.Seq[Split] {
	return func(yield func(Split) bool) {
		for _, g := range graphs {
			if !yield(s.split(g, g.total, ever)) {
				return
			}
		}
	}
}

// IsFull reports whether the splitter holds more than it may, and needs [Splitter.Trim].
func (s *Splitter) IsFull() bool {
	overBudget := len(s.graphs) > minGraphs && s.memory.Bytes() > s.memory.Share()
	return overBudget || len(s.graphs) > maxGraphs
}

// Trim forgets the half of the graphs that were used longest ago, and returns what [Splitter.Total] had for them.
// [Splitter.Recent] should have taken their time first.
func (s *Splitter) Trim() iter.Seq[Split] {
	graphs := s.inOrder()
	slices.SortStableFunc(graphs, func(a, b *graph) int { return cmp.Compare(a.usedAt, b.usedAt) })

	forgotten := graphs[:len(graphs)/2]
	for _, g := range forgotten {
		delete(s.graphs, g.id)
		s.memory.Give(g.bytes)
		if len(g.kernels) > 0 && s.now-g.usedAt < inUseFor {
			quota.Shed(quota.Graphs, 1)
		}
	}
	return s.totalOf(forgotten)
}
