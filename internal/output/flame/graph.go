package flame

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const (
	// leastShare of a run's GPU time, or of its idle time, makes a frame worth drawing.
	leastShare = 0.0001
	// mostNodes bounds the size of a page, and the browser's work.
	mostNodes = 6000
	// mostNotes is for runs of many files, whose notes differ only in their figures.
	mostNotes = 4
)

// Graph is what the page's script draws.
type Graph struct {
	Root  *Node    `json:"root"`
	Notes []string `json:"notes,omitempty"`
}

// Node is a frame with all that is below it.
type Node struct {
	Name     string  `json:"name"`
	Kind     Kind    `json:"kind"`
	Runs     []Time  `json:"runs"`
	Children []*Node `json:"children,omitempty"` // the narrowest are left out, but their time is in Runs
}

// Time is in nanoseconds.
type Time struct {
	GPU  int64 `json:"gpu,omitempty"`
	Idle int64 `json:"idle,omitempty"`
}

// NewGraph returns the graph of one run, or of two that are compared. Those have no line numbers, which an edit moves.
func NewGraph(runs ...Times) Graph {
	all := sums{Stack{}: {}}
	var notes Times
	for run, times := range runs {
		for stack, nanoseconds := range times.Nanoseconds {
			if len(runs) > 1 {
				stack = stack.withoutLines()
			}
			all.add(stack, run, nanoseconds)
		}
		notes.Add(Times{Notes: times.Notes})
	}

	least := leastShare
	all.keepWide(least)
	for len(all) > mostNodes {
		least *= 2
		all.keepWide(least)
	}
	graph := Graph{Root: all.tree(len(runs)), Notes: notes.Notes[:min(len(notes.Notes), mostNotes)]}
	if least > leastShare {
		graph.Notes = append(graph.Notes, fmt.Sprintf("Frames with under %.2g%% of the time are not drawn.", 100*least))
	}
	return graph
}

// IsEmpty reports a graph with no time in it.
func (g Graph) IsEmpty() bool { return len(g.Root.Children) == 0 }

// sums has each run's time in each stack and in each of its callers. That of the empty stack is the whole.
type sums map[Stack][2]Time

func (all sums) add(s Stack, run int, nanoseconds int64) {
	isIdle := s.last().Kind == Idle
	for ; ; s = s.last().caller {
		times := all[s]
		if isIdle {
			times[run].Idle += nanoseconds
		} else {
			times[run].GPU += nanoseconds
		}
		all[s] = times
		if s.isEmpty() {
			return
		}
	}
}

// keepWide keeps the stacks that have some share of a run's GPU time, or of its idle time. So it keeps their callers.
func (all sums) keepWide(share float64) {
	isWide := func(part, whole int64) bool { return part > 0 && float64(part) >= share*float64(whole) }
	whole := all[Stack{}]
	maps.DeleteFunc(all, func(s Stack, times [2]Time) bool {
		for run, t := range times {
			if isWide(t.GPU, whole[run].GPU) || isWide(t.Idle, whole[run].Idle) {
				return false
			}
		}
		return !s.isEmpty()
	})
}

// tree returns the root.
func (all sums) tree(runs int) *Node {
	nodes := map[Stack]*Node{}
	for s, times := range all {
		nodes[s] = &Node{Name: "all", Kind: Workload, Runs: times[:runs]}
	}
	for s, n := range nodes {
		if !s.isEmpty() {
			last := s.last()
			n.Name = last.label()
			n.Kind = last.Kind
			nodes[last.caller].Children = append(nodes[last.caller].Children, n)
		}
	}
	for _, n := range nodes {
		slices.SortFunc(n.Children, func(a, b *Node) int {
			return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
		})
	}
	return nodes[Stack{}]
}

// label starts with what is most telling, since a narrow frame shows only that.
func (f Frame) label() string {
	place := f.File
	if f.Line > 0 {
		place = fmt.Sprintf("%s:%d", f.File, f.Line)
	}
	switch {
	case place == "":
		return f.Name
	case f.Kind == Own && f.Line > 0:
		return place + " " + f.Name
	default:
		return f.Name + " (" + place + ")"
	}
}
