package stacks

import "github.com/gpuexporter/gpu-exporter/gpulog"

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
type Meter struct{ gains []Gain }

// Gains returns what the last call of Add added. The slice is valid until the next call.
func (m *Meter) Gains() []Gain { return m.gains }

// Add takes in a batch.
func (m *Meter) Add(*gpulog.Batch) {}

// Close gives back the memory.
func (m *Meter) Close() {}
