// Package torchtrace reads the JSON traces that PyTorch's profiler exports, without holding them in memory.
//
// A trace is in Chrome's trace event format: a list of events, or an object that has one under "traceEvents".
// Kernels and copies become work, and the user's annotations become regions. Calls of the runtime and of Python go to a
// timeline, which gives the work its stacks and finds the idle time. All other events are passed over.
//
// The rank, the devices and the time that the events count from may come after the events. So the records wait in a
// backlog until the trace has ended.
package torchtrace

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/names"
	"github.com/gpuexporter/gpu-exporter/internal/source/torchtrace/timeline"
)

// Recognize reports whether a file that starts with head may be a trace.
func Recognize(head []byte) bool {
	head = bytes.TrimLeft(head, " \t\r\n")
	return len(head) > 0 && (head[0] == '{' || head[0] == '[')
}

// reader is one trace on its way to a sink.
type reader struct {
	in    decoder
	sink  gpulog.Sink
	batch gpulog.Batch // its times count from baseTime

	timeline  *timeline.Timeline
	backlog   backlog
	streaming error          // why batches no longer wait in the backlog, or nil while they do
	content   *xxhash.Digest // of the records and their names

	baseTime    int64  // in Unix nanoseconds
	hasEvents   bool   // the list of events has begun
	lastRegion  uint64 // the id of the latest
	kernels     *names.Table
	annotations *names.Table
	fault       error // the first that did not end the reading
}

const (
	recordsInBatch = 2048
	// maxAnnotationNames leaves room for kernels in a trace whose annotations are numbered.
	maxAnnotationNames = 50000
)

// Read delivers the events that are whole, and then returns the first fault with its offset.
func Read(in io.Reader, sink gpulog.Sink) error {
	process := gpulog.NewProcess(gpulog.Facts{"program": "pytorch"})
	r := &reader{
		in:          newDecoder(in),
		sink:        sink,
		batch:       gpulog.Batch{Process: process},
		timeline:    timeline.New(process),
		content:     xxhash.New(),
		kernels:     names.NewTable(process, "kernels", names.Max),
		annotations: names.NewTable(process, "annotations", maxAnnotationNames),
	}
	defer r.timeline.Close()

	err := r.readDocument()
	if err == nil && !r.hasEvents {
		return errors.New("this JSON has no traceEvents, so it is not a PyTorch profiler trace")
	}
	if err == nil {
		err = r.in.readToEnd()
	}
	if err != nil {
		r.countLoss()
	}

	timelineErr := r.timeline.Finish(&r.batch)
	if r.streaming != nil && r.timeline.HasStacks() {
		r.noteFault(fmt.Errorf("some work has no stack, since its events could not wait for the end: %w", r.streaming))
	}
	r.batch.Exit = gpulog.Clean
	r.endBatch()
	return errors.Join(r.fault, r.in.explain(err), r.kernels.Err(), r.annotations.Err(), timelineErr)
}

func (r *reader) readDocument() error {
	if r.in.PeekKind() == '[' {
		return r.readEvents()
	}
	return r.in.eachMember(r.readMember)
}

// readMember reads the value of one of the document's keys.
func (r *reader) readMember(key string) error {
	isList := r.in.PeekKind() == '['
	switch {
	case key == "traceEvents" && isList:
		return r.readEvents()
	case key == "deviceProperties" && isList:
		return r.in.eachElement(r.readDevice)
	case key == "baseTimeNanoseconds":
		return r.readValue(r.readBaseTime)
	case key == "distributedInfo":
		return r.readValue(r.readRank)
	}
	return r.in.skip()
}

func (r *reader) readValue(use func(jsontext.Value)) error {
	value, err := r.in.value()
	if err == nil {
		use(value)
	}
	return err
}

func (r *reader) readEvents() error {
	r.hasEvents = true
	return r.in.eachElement(func(object jsontext.Value) {
		if err := r.readEvent(object); err != nil {
			r.countBadEvent(object, err)
		}
		if len(r.batch.Work)+len(r.batch.Regions)+len(r.batch.Losses) >= recordsInBatch {
			r.endBatch()
		}
	})
}

// countBadEvent takes the event that has just been read.
func (r *reader) countBadEvent(object jsontext.Value, err error) {
	r.countLoss()
	if r.fault == nil {
		offset := r.in.InputOffset() - int64(len(object))
		r.fault = fmt.Errorf("the event at offset %d: %w", offset, err)
	}
}

func (r *reader) countLoss() {
	r.batch.Losses = append(r.batch.Losses, gpulog.Loss{Records: 1, Reason: gpulog.Damaged})
}

func (r *reader) noteFault(err error) { r.fault = cmp.Or(r.fault, err) }

// endBatch puts the batch in the backlog. If it is the last, or finds no room, it is delivered after the backlog.
func (r *reader) endBatch() {
	defer r.batch.Reset()

	if r.streaming == nil {
		for _, records := range recordBytes(&r.batch) {
			_, _ = r.content.Write(records) // a hash never fails to write
		}
		if r.batch.Exit == gpulog.Running {
			r.streaming = r.backlog.add(&r.batch)
			if r.streaming == nil {
				return
			}
		}
		r.deliverBacklog()
	}
	r.deliver(&r.batch)
}

// deliverBacklog first gives the process its session, from which the ids of its spans are derived. That depends on all
// that the trace has said, and not on its file's name or encoding.
func (r *reader) deliverBacklog() {
	process := r.batch.Process
	_, _ = fmt.Fprint(r.content, r.baseTime, process.Facts, process.Devices)
	process.Facts["session"] = fmt.Sprintf("%016x", r.content.Sum64())

	if err := r.backlog.drain(r.deliver); err != nil {
		r.countLoss()
		r.noteFault(err)
	}
}

func (r *reader) deliver(b *gpulog.Batch) {
	for i := range b.Work {
		b.Work[i].Start += r.baseTime
		b.Work[i].End += r.baseTime
		b.Work[i].Stack = r.timeline.StackOf(b.Work[i].Correlation)
	}
	for i := range b.Idle {
		b.Idle[i].Time += r.baseTime
	}
	for i := range b.Elapsed {
		b.Elapsed[i].End += r.baseTime
		b.Elapsed[i].LastLaunch += r.baseTime
	}
	for i := range b.Regions {
		b.Regions[i].Start += r.baseTime
		b.Regions[i].End += r.baseTime
	}
	b.Process = r.batch.Process
	r.sink.Consume(b)
}
