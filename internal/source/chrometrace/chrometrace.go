// Package chrometrace reads the JSON traces of PyTorch's profilers and of XLA's, without holding them in memory.
//
// A trace is in Chrome's trace event format: a list of events, or an object that has one under "traceEvents".
// Kernels and copies become work, and the user's annotations become regions. Calls of the runtime and of Python go to a
// timeline, which gives the work its stacks and finds the idle time. All other events are passed over.
// kineto.go, autograd.go and xla.go each know the events of one profiler.
//
// The rank, the devices and the time that the events count from may come after the events. So the records wait in a
// backlog until the trace has ended.
package chrometrace

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace/timeline"
	"github.com/gpuexporter/gpu-exporter/internal/source/names"
)

// Recognize reports whether a file that starts with head may be a trace.
func Recognize(head []byte) bool {
	head = bytes.TrimLeft(head, space)
	return len(head) > 0 && (head[0] == '{' || head[0] == '[')
}

// Read delivers the events that are whole, and then returns the first few faults with their offsets.
// Traces that follow one another, as from cat, are each a process.
func Read(in io.Reader, sink gpulog.Sink) error {
	d := newDecoder(in)
	var all faults
	for more := true; more; {
		more = newReader(d, sink, &all).read()
	}
	return all.err()
}

// reader is one trace on its way to a sink.
type reader struct {
	in     *decoder
	sink   gpulog.Sink
	faults *faults
	batch  gpulog.Batch // its times count from baseTime

	place     place
	hasEvents bool // the list of events has begun
	hasWork   bool
	hasLosses bool
	resumed   bool // after text that is not JSON
	clues     clues

	timeline  *timeline.Timeline
	operators []operator // of the old autograd profiler
	xla       xlaTrace

	backlog   backlog
	streaming error          // why batches no longer wait in the backlog, or nil while they do
	content   *xxhash.Digest // of the records and their names

	baseTime    int64  // in Unix nanoseconds
	firstTime   int64  // the earliest start of an event that has one
	lastTime    int64  // the end of the last work that was delivered with one
	lastRegion  uint64 // the id of the latest
	kernels     *names.Table
	annotations *names.Table
}

// maxAnnotationNames leaves room for kernels in a trace whose annotations are numbered.
const maxAnnotationNames = 50000

func newReader(in *decoder, sink gpulog.Sink, f *faults) *reader {
	process := gpulog.NewProcess(gpulog.Facts{"program": "pytorch"})
	return &reader{
		in:          in,
		sink:        sink,
		faults:      f,
		batch:       gpulog.Batch{Process: process},
		timeline:    timeline.New(process),
		content:     xxhash.New(),
		kernels:     names.NewTable(process, "kernels", names.Max),
		annotations: names.NewTable(process, "annotations", maxAnnotationNames),
	}
}

// read reports whether another trace follows this one.
func (r *reader) read() bool {
	defer r.timeline.Close()
	defer r.xla.waiting.close()

	more, err := r.readDocument()
	for r.canResumeAfter(err) {
		more, err = r.resumeAfter(err)
	}
	isCutShort := err != nil && !errors.Is(err, errTrailingText)
	if !r.hasEvents && !isCutShort {
		r.faults.addGrave(r.clues.notATrace())
		return false
	}

	if isCutShort {
		r.countLoss()
	}
	r.faults.addGrave(r.in.explain(err))
	r.finish()
	if !r.hasWork && !isCutShort {
		r.faults.addGrave(r.clues.noWork())
	}
	return more
}

// finish makes the records that had to wait for the last event, and delivers them all.
func (r *reader) finish() {
	r.finishXLA()
	r.finishOperators()

	r.faults.addGrave(r.timeline.Finish(&r.batch))
	if r.streaming != nil && r.timeline.HasStacks() {
		r.faults.add(fmt.Errorf("some work has no stack, since its events could not wait for the end: %w", r.streaming))
	}
	r.faults.addGrave(r.kernels.Err())
	r.faults.addGrave(r.annotations.Err())

	isEmpty := !r.hasWork && r.lastRegion == 0 && !r.hasLosses
	if !isEmpty {
		r.batch.Exit = gpulog.Clean
		r.endBatch()
	}
}

func (r *reader) countLoss() {
	r.hasLosses = true
	r.batch.Losses = append(r.batch.Losses, gpulog.Loss{Records: 1, Reason: gpulog.Damaged})
}
