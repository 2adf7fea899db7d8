package stacks

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/graphsplit"
)

// Gain is the time that one batch added to a kernel, a direction of copies or a graph, at one stack.
type Gain struct {
	Stack       uint32 // or 0 if it is not known
	Kind        gpulog.WorkKind
	Name        uint32 // of a kernel
	Graph       uint32 // the graph that it is a part of, or that it is the unsplit time of; or 0
	Direction   gpulog.Direction
	Nanoseconds int64
}

// Meter measures one process. Its zero value is ready.
//
// Under light timers it counts samples times their weights, since estimated work has no stack. So the gains lag behind
// the estimates by the launches since each counter's last sample.
type Meter struct {
	gains  []Gain
	graphs *graphsplit.Splitter // nil until the process has had a graph
}

// Gains returns what the last call of Add added, with one entry for each stack of each kernel, direction and graph.
// The slice is valid until the next call.
func (m *Meter) Gains() []Gain { return m.gains }

// Close gives back the memory.
func (m *Meter) Close() {
	if m.graphs != nil {
		m.graphs.Close()
	}
}

// Add takes in a batch.
func (m *Meter) Add(b *gpulog.Batch) {
	m.gains = nil
	if len(b.Work)+len(b.Samples)+len(b.GraphKernels) == 0 {
		return
	}
	if m.graphs != nil || len(b.GraphKernels) > 0 {
		m.splitter().Begin(b, b.Time)
	}

	s := newSums()
	for i := 0; i < len(b.Work); i++ {
		i += s.addUsualKernels(b.Work[i:])
		if i < len(b.Work) {
			m.addWork(s, b.Process, &b.Work[i])
		}
	}
	for i := range b.Samples {
		sample := &b.Samples[i]
		s.addLaunch(&sample.Work, sample.Nanoseconds())
	}
	if m.graphs != nil {
		m.splitGraphs(s)
	}
	m.gains = s.finish()
}

func (m *Meter) splitter() *graphsplit.Splitter {
	if m.graphs == nil {
		m.graphs = graphsplit.NewByStack()
	}
	return m.graphs
}

func (m *Meter) addWork(s *sums, p *gpulog.Process, w *gpulog.Work) {
	switch {
	case w.Kind > gpulog.Graph: // modeled
	case w.Flags&gpulog.SampledNode != 0: // its graph counts as a whole
		m.splitter().AddNode(p, w)
	case w.Flags&(gpulog.Estimated|gpulog.Split) != 0: // its samples count, or its nodes
	case w.Flags&gpulog.Derived != 0:
		m.splitter().AddLaunch(w)
		s.addLaunch(w, w.Duration())
	default:
		s.addLaunch(w, w.Duration())
	}
}

// splitGraphs moves the time of the graphs that were timed whole to their nodes. It comes last, so that it has the
// batch's own samples of those.
func (m *Meter) splitGraphs(s *sums) {
	for i, whole := range s.gains {
		if whole.Kind != gpulog.Graph {
			continue
		}
		for _, part := range m.graphs.Divide(whole.Graph, float64(whole.Nanoseconds)) {
			gain := Gain{Stack: part.Stack, Kind: part.Kind, Name: part.Name, Graph: whole.Graph, Direction: part.Direction}
			if gain.Stack == 0 { // the node was added by hand, or captured while no timers ran
				gain.Stack = whole.Stack
			}
			s.add(gain, int64(part.Nanoseconds))
			s.gains[i].Nanoseconds -= int64(part.Nanoseconds)
		}
	}

	for m.graphs.IsFull() {
		m.graphs.Trim()
	}
}
