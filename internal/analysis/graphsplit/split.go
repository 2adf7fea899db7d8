package graphsplit

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Split is some of a graph's time, in whole nanoseconds. Its parts and what is unsplit add up to that time.
type Split struct {
	Graph   uint32
	Parts   []Part
	Unsplit float64
	// List says what the unsplit time was spent on, if that is known: the kernels with the most nodes, and then
	// [gpulog.Other] for any more.
	List []Listed
}

// Part is the estimated time of a kernel, or of copies in one direction.
type Part struct {
	Node
	Nanoseconds float64
}

// Listed says how many nodes of a kernel a graph has.
type Listed struct {
	Label string
	Nodes uint64
}

// mostListed is the number of kernels that a list names.
const mostListed = 3

func (s *Splitter) split(g *graph, nanoseconds float64, p period) Split {
	split := Split{Graph: g.id, Parts: s.parts(g, nanoseconds, p), Unsplit: nanoseconds}
	for _, part := range split.Parts {
		split.Unsplit -= part.Nanoseconds
	}
	if split.Unsplit > 0 {
		split.List = g.list()
	}
	return split
}

// Divide returns the kernels' parts of some time that a graph has just had, mostly by its latest samples.
// They need not add up to all of it.
func (s *Splitter) Divide(graph uint32, nanoseconds float64) []Part {
	return s.parts(s.graph(graph), nanoseconds, recent)
}

func (s *Splitter) parts(g *graph, nanoseconds float64, p period) []Part {
	if !g.isSampled() || s.nodesMixed {
		return nil
	}
	return g.divide(math.Round(nanoseconds*g.shareOfKernels()), p)
}

// divide shares out some time in proportion to the kernels' weights, also where their nodes overlap.
func (g *graph) divide(nanoseconds float64, p period) []Part {
	var all float64
	for _, k := range g.kernels {
		all += k.weight(p)
	}

	// Rounding the running sum, and not each part, loses no nanosecond.
	var parts []Part
	var weightSoFar, given float64
	for _, k := range g.kernels {
		weightSoFar += k.weight(p)
		due := math.Round(nanoseconds * (weightSoFar / all))
		if due > given {
			parts = append(parts, Part{Node: k.Node, Nanoseconds: due - given})
			given = due
		}
	}
	return parts
}

func (g *graph) list() []Listed {
	var list []Listed
	rest := Listed{Label: gpulog.Other}
	for _, k := range g.kernels {
		if k.Label == gpulog.Other {
			rest.Nodes += uint64(k.listed)
		} else if k.listed > 0 {
			list = append(list, Listed{Label: k.Label, Nodes: uint64(k.listed)})
		}
	}
	slices.SortFunc(list, func(a, b Listed) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Label, b.Label))
	})

	named := min(len(list), mostListed)
	for _, kernel := range list[named:] {
		rest.Nodes += kernel.Nodes
	}
	if rest.Nodes == 0 {
		return list
	}
	return append(list[:named], rest)
}
