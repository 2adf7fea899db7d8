package stacks

import (
	"cmp"
	"slices"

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
	gains []Gain
	slots []int32

	sums   sums
	graphs *graphsplit.Splitter // nil until the process has had a graph
}

// Gains returns what the last call of Add added, with one entry for each stack of each kernel, direction and graph.
// The slice is valid until the next call.
func (m *Meter) Gains() []Gain { return m.gains }

// Slots returns a small number for each of the gains. Gains that differ only in their time mostly have the same one
// from batch to batch, so an output can index a cache with it.
func (m *Meter) Slots() []int32 { return m.slots }

// Close gives back the memory.
func (m *Meter) Close() {
	m.sums.close()
	if m.graphs != nil {
		m.graphs.Close()
	}
}

// Add takes in a batch.
func (m *Meter) Add(b *gpulog.Batch) {
	if m.sums.isTooLarge() {
		m.sums.close()
		*m = Meter{graphs: m.graphs}
	}
	if m.graphs != nil || len(b.GraphKernels) > 0 {
		m.splitter().Begin(b, nil, b.Time)
	}

	for i := 0; i < len(b.Work); i++ {
		i += m.sums.addUsualKernels(b.Work[i:])
		if i < len(b.Work) {
			m.addWork(b.Process, &b.Work[i])
		}
	}
	for i := range b.Samples {
		m.addLaunch(&b.Samples[i].Work, b.Samples[i].Nanoseconds())
	}

	m.takeGains()
	if m.graphs != nil && slices.ContainsFunc(m.gains, isWholeGraph) {
		m.splitGraphs()
	}
	for m.graphs != nil && m.graphs.IsFull() {
		m.graphs.Trim()
	}
}

func (m *Meter) takeGains() { m.gains, m.slots = m.sums.take(m.gains[:0], m.slots[:0]) }

func (m *Meter) splitter() *graphsplit.Splitter {
	if m.graphs == nil {
		m.graphs = graphsplit.NewByStack()
	}
	return m.graphs
}

func (m *Meter) addWork(p *gpulog.Process, w *gpulog.Work) {
	switch {
	case w.Kind > gpulog.Graph: // modeled
	case w.Flags&gpulog.SampledNode != 0: // its graph counts as a whole
		m.splitter().AddNode(p, w)
	case w.Flags&(gpulog.Estimated|gpulog.Split) != 0: // its samples count, or its nodes
	case w.Flags&gpulog.Derived != 0:
		m.splitter().AddLaunch(w)
		m.addLaunch(w, w.Duration())
	default:
		m.addLaunch(w, w.Duration())
	}
}

// addLaunch takes a kernel, a copy or a whole graph, with the time that it stands for.
func (m *Meter) addLaunch(w *gpulog.Work, nanoseconds int64) {
	gain := Gain{Stack: w.Stack, Kind: w.Kind, Graph: w.Graph, Nanoseconds: nanoseconds}
	switch w.Kind {
	case gpulog.Kernel:
		gain.Name = w.Name
	case gpulog.Copy:
		gain.Direction = w.Direction
	}
	if gain.Direction != gpulog.HostToHost { // that time is not the device's
		m.sums.add(gain)
	}
}

func isWholeGraph(g Gain) bool { return g.Kind == gpulog.Graph }

// splitGraphs adds the gains up again, with the time of whole graphs moved to their nodes. It comes last, so that it
// has the batch's own samples of those.
func (m *Meter) splitGraphs() {
	for _, gain := range m.gains {
		if isWholeGraph(gain) {
			gain.Nanoseconds -= m.addParts(gain)
		}
		m.sums.add(gain)
	}
	m.takeGains()
}

// addParts returns the time that it has given to a graph's nodes.
func (m *Meter) addParts(whole Gain) (nanoseconds int64) {
	for _, part := range m.graphs.Divide(whole.Graph, float64(whole.Nanoseconds)) {
		m.sums.add(Gain{
			Stack:       cmp.Or(part.Stack, whole.Stack), // a node that was added by hand has none
			Kind:        part.Kind,
			Name:        part.Name,
			Graph:       whole.Graph,
			Direction:   part.Direction,
			Nanoseconds: int64(part.Nanoseconds),
		})
		nanoseconds += int64(part.Nanoseconds)
	}
	return nanoseconds
}
