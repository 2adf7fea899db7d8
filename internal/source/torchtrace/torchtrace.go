// Package torchtrace reads the JSON traces that PyTorch's profiler exports, without holding them in memory.
//
// A trace is in Chrome's trace event format: a list of events, or an object that has one under "traceEvents".
// Kernels and copies become work, and the user's annotations become regions. All other events are passed over.
package torchtrace

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/gpulog"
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
	batch gpulog.Batch

	baseTime   int64             // what the events' times count from, in Unix nanoseconds
	hasEvents  bool              // the list of events has begun
	lastRegion uint64            // the id of the latest
	nameIDs    map[string]uint32 // by the name's JSON, which saves unquoting it each time
	badEvent   error             // the first
}

const recordsInBatch = 2048

// Read delivers the events that are whole, and then returns the first fault with its offset.
// Times count from baseTime, unless the trace gives its own before its events; see [BaseTime].
func Read(name string, in io.Reader, baseTime int64, sink gpulog.Sink) error {
	r := &reader{in: newDecoder(in), sink: sink, baseTime: baseTime, nameIDs: map[string]uint32{}}
	r.batch.Process = gpulog.NewProcess(gpulog.Facts{"program": "pytorch", "session": name})

	err := r.readDocument()
	if err == nil && !r.hasEvents {
		return errors.New("this JSON has no traceEvents, so it is not a PyTorch profiler trace")
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = fmt.Errorf("the trace is cut at offset %d", r.in.InputOffset())
	}

	r.batch.Exit = gpulog.Clean
	sink.Consume(&r.batch)
	return errors.Join(r.badEvent, err)
}

// BaseTime returns the Unix nanoseconds that a trace's times count from, or 0. Some versions of PyTorch
// write it after the events, so that finding it takes a pass of its own.
func BaseTime(in io.Reader) int64 {
	d := newDecoder(in)
	var baseTime int64
	// Faults are for Read to report.
	_ = d.eachMember(func(key string) error {
		switch {
		case key == "baseTimeNanoseconds":
			_ = json.UnmarshalDecode(d.Decoder, &baseTime)
			return io.EOF // nothing after it matters
		case d.PeekKind() == '[':
			return d.eachElement(func(jsontext.Value) {}) // faster than SkipValue
		}
		return d.SkipValue()
	})
	return baseTime
}

func (r *reader) readDocument() error {
	if r.in.PeekKind() == '[' {
		return r.readEvents()
	}
	return r.in.eachMember(r.readMember)
}

// readMember reads the value of one of the document's keys.
// The base time and the rank count only before the events, since some of those may have been delivered.
func (r *reader) readMember(key string) error {
	switch {
	case key == "traceEvents" && r.in.PeekKind() == '[':
		return r.readEvents()
	case key == "baseTimeNanoseconds" && !r.hasEvents:
		return json.UnmarshalDecode(r.in.Decoder, &r.baseTime)
	case key == "distributedInfo" && !r.hasEvents:
		return r.readRank()
	case key == "deviceProperties":
		return r.readDevices()
	}
	return r.in.SkipValue()
}

func (r *reader) readEvents() error {
	r.hasEvents = true
	return r.in.eachElement(func(object jsontext.Value) {
		if err := r.readEvent(object); err != nil {
			r.countBadEvent(object, err)
		}
		if len(r.batch.Work)+len(r.batch.Regions)+len(r.batch.Losses) >= recordsInBatch {
			r.sink.Consume(&r.batch)
			r.batch.Reset()
		}
	})
}

// countBadEvent takes the event that has just been read.
func (r *reader) countBadEvent(object jsontext.Value, err error) {
	r.batch.Losses = append(r.batch.Losses, gpulog.Loss{Records: 1, Reason: gpulog.Damaged})
	if r.badEvent == nil {
		offset := r.in.InputOffset() - int64(len(object))
		r.badEvent = fmt.Errorf("the event at offset %d: %w", offset, err)
	}
}
