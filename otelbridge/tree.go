package otelbridge

import (
	"context"
	"encoding/binary"
	"slices"
	"time"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

const (
	// maxTraceSpans keeps a trace small enough for a viewer. Spans with an error still join a full one.
	maxTraceSpans = 2000
	// A window gathers the spans that have no parent of their own, for so long or up to so many.
	windowTime  = int64(2 * time.Second)
	windowSpans = 1000
	// ownTrace is how long an outermost region must be to have a trace to itself.
	ownTrace = int64(50 * time.Millisecond)
	// parentWait is how long a span waits for a region around it to end.
	parentWait = int64(5 * time.Second)

	recentRegions = 8192
	maxRemembered = 4096
	maxNotes      = 32
)

// family is a trace, as far as this process adds to it.
type family struct {
	id    [16]byte
	spans int
}

// group is a span that stands for no record: a window or a step. Its members wait with it.
type group struct {
	root    *span
	members []*span
	opened  int64
}

// tree finds the parents of spans.
type tree struct {
	recent     *[recentRegions]gpulog.Region // by id: a region mostly ends before its kernels' records come
	open       map[uint64]*gpulog.Region     // inside a caller's trace, and not ended
	unfinished map[uint64]*span              // of those, the ones whose children have been placed
	nodes      generations[*span]            // regions that have a span
	notes      generations[[]gpulog.Note]
	callers    generations[*family]
	steps      generations[*span]
	graphs     map[uint64]*span
	window     *group
	groups     []*group
	ready      []*span
	caller     trace.SpanContext // from TRACEPARENT
	unsampled  bool
}

// generations is a map that forgets its older half when it is full.
type generations[V any] struct{ recent, older map[uint64]V }

func (g *generations[V]) get(key uint64) V {
	if v, ok := g.recent[key]; ok {
		return v
	}
	return g.older[key]
}

func (g *generations[V]) put(key uint64, v V) {
	if g.recent == nil || len(g.recent) >= maxRemembered {
		g.recent, g.older = map[uint64]V{}, g.recent
	}
	g.recent[key] = v
}

func (t *tree) plant(traceparent string) {
	t.open, t.graphs = map[uint64]*gpulog.Region{}, map[uint64]*span{}
	t.caller = trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": traceparent}))
	t.unsampled = t.caller.IsValid() && !t.caller.IsSampled()
}

func (t *tree) note(n gpulog.Note) {
	if notes := t.notes.get(n.Region); len(notes) < maxNotes {
		t.notes.put(n.Region, append(notes, n))
	}
}

// remember keeps a region for its children, and reports whether it has ended and has no span yet.
func (p *process) remember(r *gpulog.Region) bool {
	if r.Flags&gpulog.RegionOpen != 0 {
		if len(p.open) < maxRemembered {
			p.open[r.ID] = new(*r)
		}
		return false
	}
	if p.recent == nil {
		p.recent = new([recentRegions]gpulog.Region)
	}
	p.recent[r.ID%recentRegions] = *r
	if r.ID&gpulog.InSampledTrace == 0 {
		return true
	}
	delete(p.open, r.ID)
	s := p.unfinished[r.ID]
	if s != nil {
		delete(p.unfinished, r.ID)
		p.describeRegion(s, r)
		p.ready = append(p.ready, s)
	}
	return s == nil
}

// regionNode makes a region's span, which its children can then find.
func (p *process) regionNode(r *gpulog.Region) *span {
	s := p.regionSpan(r)
	p.nodes.put(r.ID, s)
	return s
}

// region returns the span of a region, or nil if nothing is known of it yet.
func (p *process) region(id uint64) *span {
	if s := p.unfinished[id]; s != nil {
		return s
	}
	if s := p.nodes.get(id); s != nil {
		return s
	}
	r := p.open[id]
	if r == nil && p.recent != nil && p.recent[id%recentRegions].ID == id {
		r = &p.recent[id%recentRegions]
	}
	if r == nil {
		return nil
	}
	p.bucket.Charge()
	return p.regionNode(r)
}

func (p *process) placeHeld() {
	impatient := p.ending || len(p.held) > maxHeld
	p.held = slices.DeleteFunc(p.held, func(s *span) bool {
		return p.place(s, impatient || p.now-s.chosen > parentWait, s.urgent(), 0)
	})
}

// place gives a span its parent and trace, and first its parents theirs. It reports false if that
// has to wait. If impatient, a region that has not ended is passed over, which is also what keeps
// a region around a whole program from making one endless trace.
func (p *process) place(s *span, impatient, urgent bool, depth int) bool {
	if s.family != nil || s.dropped {
		return true
	}
	parent := s.graph
	if parent == nil && s.region != 0 && s.caller == nil && depth < 64 {
		if parent = p.region(s.region); parent == nil && !impatient {
			return false
		}
	}
	if parent != nil && !p.place(parent, impatient, urgent, depth+1) {
		return false
	}
	switch {
	case s.family != nil: // the regions formed a loop
	case parent != nil && parent.dropped && !urgent, parent != nil && !parent.dropped && parent.family.spans >= maxTraceSpans && !urgent:
		s.dropped = true
		p.options.Ledger.Skip(budget.Spans, budget.TraceFull, 1)
	case parent != nil && !parent.dropped:
		p.join(s, parent.family, parent.SpanId, parent.group)
	case s.caller != nil:
		p.join(s, p.callerFamily(s.caller.TraceID()), new(s.caller.SpanID())[:], nil)
	case s.step != nil:
		step := p.stepSpan(s)
		p.join(s, step.family, step.SpanId, step.group)
	case s.isRegion && s.end()-s.start() >= ownTrace:
		p.root(s, nil)
	default:
		if p.window == nil || len(p.window.members) >= windowSpans {
			p.window = p.newGroup(p.groupSpan("gpu work", s, p.id(1, uint64(s.start()), binary.BigEndian.Uint64(s.SpanId))))
		}
		p.join(s, p.window.root.family, p.window.root.SpanId, p.window)
	}
	return true
}

func (p *process) callerFamily(id [16]byte) *family {
	key := binary.BigEndian.Uint64(id[:]) ^ binary.BigEndian.Uint64(id[8:])
	f := p.callers.get(key)
	if f == nil || f.id != id {
		f = &family{id: id}
	}
	p.callers.put(key, f)
	return f
}

// root starts a trace. Under TRACEPARENT it joins the caller's until that is half full, and from
// then on links to it.
func (p *process) root(s *span, g *group) {
	if p.caller.IsValid() {
		id, parent := p.caller.TraceID(), p.caller.SpanID()
		if f := p.callerFamily(id); f.spans < maxTraceSpans/2 {
			p.join(s, f, parent[:], g)
			return
		}
		s.Links = []*tracepb.Span_Link{{TraceId: id[:], SpanId: parent[:]}}
	}
	f, own := &family{}, binary.BigEndian.Uint64(s.SpanId)
	binary.BigEndian.PutUint64(f.id[:], p.id(2, own))
	binary.BigEndian.PutUint64(f.id[8:], p.id(3, own))
	p.join(s, f, nil, g)
}

func (p *process) join(s *span, f *family, parent []byte, g *group) {
	f.spans++
	s.family, s.TraceId, s.ParentSpanId = f, f.id[:], parent
	switch {
	case s.unended && p.open[s.regionID] != nil:
		if p.unfinished == nil {
			p.unfinished = map[uint64]*span{}
		}
		p.unfinished[s.regionID] = s
	case s.unended && p.recent != nil && p.recent[s.regionID%recentRegions].ID == s.regionID:
		p.describeRegion(s, &p.recent[s.regionID%recentRegions]) // it ended while it waited
		p.ready = append(p.ready, s)
	case g != nil && g.root != nil:
		s.group, g.members = g, append(g.members, s)
		g.root.stretch(s.start(), s.end())
	default:
		p.ready = append(p.ready, s)
	}
}

func (p *process) newGroup(root *span) *group {
	g := &group{root: root, opened: p.now}
	p.bucket.Charge()
	p.root(root, g)
	p.groups = append(p.groups, g)
	return g
}

// stepSpan returns the span of s's step. A late reading joins it even after it was sent.
func (p *process) stepSpan(s *span) *span {
	step := p.steps.get(uint64(*s.step))
	if step == nil || step.family.spans >= maxTraceSpans/2 {
		step = p.groupSpan("step", s, p.id(4, uint64(*s.step), binary.BigEndian.Uint64(s.SpanId)))
		step.Attributes = append(step.Attributes, integer("gpu.step", *s.step))
		p.newGroup(step)
		p.steps.put(uint64(*s.step), step)
	}
	return step
}

// flush hands over the spans that are complete.
func (p *process) flush() {
	p.groups = slices.DeleteFunc(p.groups, func(g *group) bool {
		if !p.ending && p.now-g.opened < windowTime && len(g.members) < windowSpans && len(p.groups) < maxRemembered {
			return false
		}
		p.send(g.members)
		if g.root, g.members = nil, nil; g == p.window {
			p.window = nil
		}
		return true
	})
	if p.ending {
		for _, s := range p.unfinished {
			s.stretch(s.start(), p.now)
			s.Attributes = append(s.Attributes, boolean("gpu.region.unfinished", true))
			p.ready = append(p.ready, s)
		}
	}
	p.send(p.ready)
	clear(p.ready)
	p.ready = p.ready[:0]
}

func (p *process) send(spans []*span) {
	for _, s := range spans {
		s.sent = true
	}
	if len(spans) > 0 {
		p.spans.Put(spans...)
	}
}
