// Package flame sums time by stack, for a flame graph.
package flame

import (
	"slices"
	"unique"
)

// Kind says what a frame is. The page's script has a colour for each.
type Kind string

// The kinds.
const (
	Workload Kind = "workload"
	Own      Kind = "own"     // the user's code
	Library  Kind = "library" // any other code
	Work     Kind = "work"    // a kernel, a graph or a copy
	Idle     Kind = "idle"    // a reason for idle time
)

// Frame has printable text.
type Frame struct {
	Kind       Kind
	Name, File string
	Line       int64 // or 0
}

// Stack is a workload, its code from the outermost call on, and then [Work] or [Idle]. Equal stacks are held once,
// since a job's ranks all have the same. The zero value has no frames.
type Stack struct{ handle unique.Handle[call] }

// call is a stack's last frame, and the stack before that.
type call struct {
	caller Stack
	Frame
}

// Push returns the stack with one more frame.
func (s Stack) Push(f Frame) Stack { return Stack{handle: unique.Make(call{caller: s, Frame: f})} }

func (s Stack) isEmpty() bool { return s == Stack{} }

func (s Stack) last() call { return s.handle.Value() }

func (s Stack) withoutLines() Stack {
	if s.isEmpty() {
		return s
	}
	last := s.last()
	last.Line = 0
	return last.caller.withoutLines().Push(last.Frame)
}

// Times is the time of a run by stack. Its zero value has none.
type Times struct {
	Nanoseconds map[Stack]int64
	Notes       []string // on how far they are from exact
}

// Add adds those of another file.
func (t *Times) Add(more Times) {
	if t.Nanoseconds == nil {
		t.Nanoseconds = map[Stack]int64{}
	}
	for stack, nanoseconds := range more.Nanoseconds {
		t.Nanoseconds[stack] += nanoseconds
	}
	for _, note := range more.Notes {
		if !slices.Contains(t.Notes, note) {
			t.Notes = append(t.Notes, note)
		}
	}
}
