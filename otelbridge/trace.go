package otelbridge

import (
	"context"
	"encoding/binary"

	"go.opentelemetry.io/otel/propagation"
	oteltrace "go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

const (
	// maxTraceSpans keeps a trace small enough for a viewer. Spans with an error still join a full one.
	maxTraceSpans = 2000
	// halfFull is where a trace stops taking new outermost spans, which leaves room for their children.
	halfFull = maxTraceSpans / 2
)

// trace is a trace, as far as this process adds to it.
type trace struct {
	id    oteltrace.TraceID
	spans int
}

// caller is the span that a W3C traceparent names. It is not valid if there was none.
type caller struct {
	oteltrace.SpanContext
	notSampled bool // it is valid, and the caller did not sample its trace
}

func parseTraceparent(traceparent string) caller {
	carrier := propagation.MapCarrier{"traceparent": traceparent}
	parent := oteltrace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), carrier))
	return caller{SpanContext: parent, notSampled: parent.IsValid() && !parent.IsSampled()}
}

// startTrace makes s the root of a trace, and of g if that is not nil. Under TRACEPARENT it joins the caller's trace
// instead until that is half full, and from then on links to it.
func (p *process) startTrace(s *span, g *group) {
	if p.caller.IsValid() {
		traceID := p.caller.TraceID()
		if p.callerTrace(traceID).spans < halfFull {
			p.joinCaller(s, p.caller.SpanContext, g)
			return
		}
		spanID := p.caller.SpanID()
		s.Links = []*tracepb.Span_Link{{TraceId: traceID[:], SpanId: spanID[:]}}
	}

	t := &trace{}
	binary.BigEndian.PutUint64(t.id[:8], p.ids.derive(traceIDHigh, s.idNumber()))
	binary.BigEndian.PutUint64(t.id[8:], p.ids.derive(traceIDLow, s.idNumber()))
	p.join(s, t, nil, g)
}

// callerTrace returns the trace with an id that a caller gave.
func (p *process) callerTrace(id oteltrace.TraceID) *trace {
	hash := binary.BigEndian.Uint64(id[:8]) ^ binary.BigEndian.Uint64(id[8:])
	t := p.callerTraces.Get(hash)
	if t == nil || t.id != id {
		t = &trace{id: id}
	}
	p.callerTraces.Put(hash, t) // also when it was there, so that a trace in use is not forgotten
	return t
}

func (p *process) joinCaller(s *span, parent oteltrace.SpanContext, g *group) {
	parentID := parent.SpanID()
	p.join(s, p.callerTrace(parent.TraceID()), parentID[:], g)
}

func (p *process) joinParent(s, parent *span) {
	p.join(s, parent.trace, parent.id[:], parent.group)
}

// join adds s to a trace, and to a group if g is not nil.
func (p *process) join(s *span, t *trace, parentID []byte, g *group) {
	t.spans++
	s.trace = t
	s.TraceId = t.id[:]
	s.ParentSpanId = parentID
	p.holdUntilComplete(s, g)
}
