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

	parent  *Node
	byFrame map[Frame]*Node
}

// Time is in nanoseconds.
type Time struct {
	GPU  int64 `json:"gpu,omitempty"`
	Idle int64 `json:"idle,omitempty"`
}

// NewGraph returns the graph of one run, or of two that are compared. Those have no line numbers, which an edit moves.
func NewGraph(runs ...Times) Graph {
	root := &Node{Name: "all", Kind: Workload, Runs: make([]Time, len(runs))}
	all := nodes{Stack{}: root}
	var notes Times
	for run, times := range runs {
		for stack, nanoseconds := range times.Nanoseconds {
			all.add(stack, run, nanoseconds)
		}
		notes.Add(Times{Notes: times.Notes})
	}

	least := leastShare
	for root.keepWide(root, least) > mostNodes {
		least *= 2
	}
	graph := Graph{Root: root, Notes: notes.Notes[:min(len(notes.Notes), mostNotes)]}
	if least > leastShare {
		graph.Notes = append(graph.Notes, fmt.Sprintf("Frames with under %.2g%% of the time are not drawn.", 100*least))
	}
	return graph
}

// IsEmpty reports a graph with no time in it.
func (g Graph) IsEmpty() bool { return len(g.Root.Children) == 0 }

// nodes has the node of each stack that has been seen, starting with the root for the empty one.
type nodes map[Stack]*Node

func (all nodes) of(s Stack) *Node {
	if all[s] == nil {
		last := s.handle.Value()
		all[s] = all.of(last.caller).child(last.Frame)
	}
	return all[s]
}

// add gives a stack's time to each of its frames.
func (all nodes) add(s Stack, run int, nanoseconds int64) {
	time := Time{GPU: nanoseconds}
	if s.handle.Value().Kind == Idle {
		time = Time{Idle: nanoseconds}
	}
	for n := all.of(s); n != nil; n = n.parent {
		n.Runs[run].add(time)
	}
}

func (t *Time) add(more Time) {
	t.GPU += more.GPU
	t.Idle += more.Idle
}

// child returns that of a frame, and adds it if it is new.
func (n *Node) child(f Frame) *Node {
	if len(n.Runs) > 1 {
		f.Line = 0
	}
	if n.byFrame == nil {
		n.byFrame = map[Frame]*Node{}
	}
	if n.byFrame[f] == nil {
		n.byFrame[f] = &Node{Name: f.label(), Kind: f.Kind, Runs: make([]Time, len(n.Runs)), parent: n}
	}
	return n.byFrame[f]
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

// keepWide makes Children those with at least some share of the root's time, and counts the nodes that are then drawn.
func (n *Node) keepWide(root *Node, share float64) (drawn int) {
	n.Children = slices.SortedFunc(maps.Values(n.byFrame), func(a, b *Node) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
	})
	n.Children = slices.DeleteFunc(n.Children, func(child *Node) bool { return child.shareOf(root) < share })
	for _, child := range n.Children {
		drawn += child.keepWide(root, share)
	}
	return drawn + 1
}

// shareOf returns the largest of a node's shares, of GPU time and of idle time in each run.
func (n *Node) shareOf(root *Node) float64 {
	var share float64
	for run, all := range root.Runs {
		share = max(share, float64(n.Runs[run].GPU)/float64(max(1, all.GPU)))
		share = max(share, float64(n.Runs[run].Idle)/float64(max(1, all.Idle)))
	}
	return share
}
