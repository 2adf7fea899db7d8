package chrometrace

import (
	"cmp"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// This file reads the events of the autograd profiler that PyTorch had before Kineto. It knew no kernels, and timed
// each operator between two CUDA events. An operator's time includes that of the operators that it calls, so here each
// becomes a kernel with the time that is its own, as in the profiler's column "Self CUDA".

// The values of "pid". On the GPU, "tid" is the device.
const (
	operatorsOnGPU  = `"CUDA functions"`
	operatorsOnHost = `"CPU functions"`
)

type operator struct {
	start, end int64
	name       uint32
	device     uint8
}

func (r *reader) addOperator(e *event) {
	r.operators = append(r.operators, operator{
		start:  e.start,
		end:    e.end,
		name:   r.nameID(r.kernels, e.name),
		device: uint8(firstNumber(e.tid)),
	})
}

// compareOperators puts a caller before what it calls.
func compareOperators(a, b operator) int {
	return cmp.Or(cmp.Compare(a.device, b.device), cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
}

// finishOperators turns the operators into work.
func (r *reader) finishOperators() {
	slices.SortStableFunc(r.operators, compareOperators)

	calls := callStack{emit: func(w *gpulog.Work) {
		r.addWork(w)
		r.endBatchIfFull()
	}}
	for i, o := range r.operators {
		if i > 0 && o.device != r.operators[i-1].device {
			calls.returnBy(maxTime)
		}
		calls.enter(o)
	}
	calls.returnBy(maxTime)
}

// callStack gives each moment of one device to the operator that began last. The records that it makes lie end to end,
// in the order in which the operators returned, and so fill the outermost one's time without overlap.
type callStack struct {
	emit    func(*gpulog.Work)
	open    []openOperator
	now     int64 // time has been given out up to here
	lastEnd int64 // of the last record
}

type openOperator struct {
	operator
	ownTime int64
}

func (s *callStack) enter(o operator) {
	s.returnBy(o.start)
	if len(s.open) == 0 {
		s.now = o.start
		s.lastEnd = o.start
	} else {
		s.advance(o.start)
	}
	s.open = append(s.open, openOperator{operator: o})
}

// advance gives the innermost operator the time up to a moment.
func (s *callStack) advance(to int64) {
	if to > s.now {
		s.open[len(s.open)-1].ownTime += to - s.now
		s.now = to
	}
}

// returnBy makes the records of the innermost operators that have ended by a moment.
func (s *callStack) returnBy(moment int64) {
	for len(s.open) > 0 && s.open[len(s.open)-1].end <= moment {
		o := &s.open[len(s.open)-1]
		s.advance(o.end)

		w := gpulog.Work{Start: s.lastEnd, End: s.lastEnd + o.ownTime, Name: o.name, Count: 1, Device: o.device}
		if o.end == 0 {
			w.Flags = gpulog.Untimed
		}
		s.emit(&w)
		s.lastEnd = w.End
		s.open = s.open[:len(s.open)-1]
	}
}
