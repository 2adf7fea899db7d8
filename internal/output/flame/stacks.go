// Package flame sums time by stack, for a flame graph.
package flame

import (
	"slices"
	"strconv"
	"strings"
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
// since a job's ranks all have the same.
type Stack unique.Handle[string]

// NewStack returns the stack of some frames.
func NewStack(frames []Frame) Stack {
	var text strings.Builder
	for _, f := range frames {
		text.WriteString(strings.Join([]string{string(f.Kind), f.Name, f.File, strconv.FormatInt(f.Line, 10)}, "\t"))
		text.WriteByte('\n')
	}
	return Stack(unique.Make(text.String()))
}

func (s Stack) frames() []Frame {
	var frames []Frame
	for text := range strings.Lines(unique.Handle[string](s).Value()) {
		fields := strings.Split(strings.TrimSuffix(text, "\n"), "\t")
		line, _ := strconv.ParseInt(fields[3], 10, 64) // NewStack wrote it
		frames = append(frames, Frame{Kind: Kind(fields[0]), Name: fields[1], File: fields[2], Line: line})
	}
	return frames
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
