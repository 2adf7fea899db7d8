package otelbridge

import (
	"encoding/binary"

	oteltrace "go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// span is an OTLP span, and what it takes to place it. It is built in OTLP's own form, since the SDK's spans cost
// several times as much. Once it is sent or dropped it has no OTLP part, and the rest stays for its children.
type span struct {
	*tracepb.Span
	id         oteltrace.SpanID // the memory of Span.SpanId
	start, end int64
	origin     *origin
	chosenAt   int64
	bytes      int // its part of its process's account

	// Its parent is the first of these that it has.
	graph        *span
	caller       *oteltrace.SpanContext // from the traceparent that a region was given
	parentRegion uint64
	step         *int64

	ownRegion uint64 // the id of the region that it stands for, if any
	isRegion  bool
	isOpen    bool // that region had not ended when it was last described
	isKernel  bool
	isUrgent  bool // it waits for nothing, and goes ahead of the others in the queue

	// These say how far it has come.
	dropped bool // its trace was full
	trace   *trace
	group   *group
}

func (p *process) newSpan(name string, id uint64, start, end int64, device int) *span {
	s := &span{Span: &tracepb.Span{}, origin: p.origin(device), chosenAt: p.found.Now}
	binary.BigEndian.PutUint64(s.id[:], id)
	s.SpanId = s.id[:]
	s.Name = name
	s.Kind = tracepb.Span_SPAN_KIND_INTERNAL
	s.Flags = uint32(oteltrace.FlagsSampled)
	s.setTimes(start, end)
	p.count(s)
	return s
}

func (s *span) idNumber() uint64 { return binary.BigEndian.Uint64(s.id[:]) }
func (s *span) duration() int64  { return s.end - s.start }
func (s *span) hasError() bool   { return s.GetStatus() != nil }

// isDone reports whether the span has been sent or dropped.
func (s *span) isDone() bool { return s.Span == nil }

// isPlaced reports whether the span is in a trace, or never will be.
func (s *span) isPlaced() bool { return s.trace != nil || s.dropped }

// liesInRegion reports whether the span's parent is to be a region.
func (s *span) liesInRegion() bool { return s.graph == nil && s.caller == nil && s.parentRegion != 0 }

// takesChildren reports whether a placed span's trace has room.
func (s *span) takesChildren() bool { return !s.dropped && s.trace.spans < maxTraceSpans }

// context names a span that is in a trace.
func (s *span) context() oteltrace.SpanContext {
	return oteltrace.NewSpanContext(oteltrace.SpanContextConfig{
		TraceID:    s.trace.id,
		SpanID:     s.id,
		TraceFlags: oteltrace.FlagsSampled,
	})
}

func (s *span) setTimes(start, end int64) {
	s.start = start
	s.end = end
}

// cover lengthens the span as far as needed to hold the given times.
func (s *span) cover(start, end int64) { s.setTimes(min(s.start, start), max(s.end, end)) }

// setError keeps the first error's message. It does nothing once the span is done.
func (s *span) setError(message string) {
	if !s.hasError() && !s.isDone() {
		s.Status = &tracepb.Status{Code: tracepb.Status_STATUS_CODE_ERROR, Message: message}
	}
}

// addQueueEvents shows when an OpenCL command was queued and submitted. Other records have no such times.
func (s *span) addQueueEvents(queued, submitted int64) {
	if queued != 0 {
		s.Events = append(s.Events,
			&tracepb.Span_Event{Name: "queued", TimeUnixNano: uint64(queued)},
			&tracepb.Span_Event{Name: "submitted", TimeUnixNano: uint64(submitted)})
	}
}
