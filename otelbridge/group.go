package otelbridge

import (
	"slices"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
)

// A group is sent when it is this old, or has this many spans or bytes.
const (
	maxGroupAge   = int64(2 * time.Second)
	maxGroupSpans = 1000
	maxGroupBytes = 1 << 20
)

// group is a span that stands for no record, and the spans below it. It is a step, or a window that gathers spans
// with no parent of their own. Its root's times are those of its members, so they all wait and are sent together.
type group struct {
	root     *span
	members  []*span // the root among them
	bytes    int     // of its members
	openedAt int64
	sent     bool
}

func (g *group) add(s *span) {
	s.group = g
	g.members = append(g.members, s)
	g.bytes += s.bytes
	g.root.cover(s.start, s.end)
}

func (g *group) isFull() bool { return len(g.members) >= maxGroupSpans || g.bytes >= maxGroupBytes }

// newGroup starts a group, and its trace, for the sake of its first member.
func (p *process) newGroup(name string, id uint64, first *span) *group {
	g := &group{root: p.newSpan(name, id, first.start, first.end, noDevice), openedAt: p.found.Now}
	p.spanBudget.Charge()
	p.startTrace(g.root, g)
	p.groups = append(p.groups, g)
	return g
}

// windowSpan returns the root of the window that s is to join.
func (p *process) windowSpan(s *span) *span {
	if p.window == nil || p.window.sent || p.window.isFull() {
		p.window = p.newGroup("gpu work", p.ids.derive(windowID, uint64(s.start), s.idNumber()), s)
	}
	return p.window.root
}

// stepSpan returns the span of s's step. A late reading joins it even after it was sent.
func (p *process) stepSpan(s *span) *span {
	number := uint64(*s.step)
	step := p.stepSpans.Get(number)
	if step == nil || step.trace.spans >= halfFull {
		step = p.newGroup("step", p.ids.derive(stepID, number, s.idNumber()), s).root
		step.Attributes = attributes{intAttribute("gpu.step", *s.step)}
		p.stepSpans.Put(number, step)
	}
	return step
}

// sendSpans hands the spans that are complete to the queue.
func (p *process) sendSpans() {
	// Sending a group early costs no span, so it comes well before there is no room left.
	memoryIsShort := p.roomToWait() < p.waiting.Bytes()
	noneMayWait := p.ending || len(p.groups) >= maxCached || memoryIsShort
	p.groups = slices.DeleteFunc(p.groups, func(g *group) (sent bool) {
		if noneMayWait || p.since(g.openedAt) >= maxGroupAge || g.isFull() {
			p.sendGroup(g)
		}
		return g.sent
	})

	if p.ending {
		for _, s := range p.unfinished {
			s.cover(s.start, p.found.Now)
			p.addNotes(s)
			s.setAttribute(boolAttribute("gpu.region.unfinished", true))
			p.count(s)
			p.ready = append(p.ready, s)
		}
	}

	p.send(p.ready)
	p.ready = nil
}

func (p *process) sendGroup(g *group) {
	p.send(g.members)
	*g = group{sent: true} // a member that is remembered as a parent must not keep all the others alive
}

// send queues all of the spans or none.
func (p *process) send(spans []*span) {
	if len(spans) == 0 {
		return
	}
	leaving := make([]outgoing, len(spans))
	for i, s := range spans {
		leaving[i] = p.toOutgoing(s)
	}
	p.spans.Put(leaving...)
}

// toOutgoing makes a span done, and returns what the queue takes of it.
func (p *process) toOutgoing(s *span) outgoing {
	s.StartTimeUnixNano = p.dateOf(s.start)
	s.EndTimeUnixNano = p.dateOf(s.end)
	leaving := outgoing{Span: s.Span, origin: s.origin, isKernel: s.isKernel, bytes: s.size()}
	if !s.origin.sentSpan { // the queue may keep an origin long after its process has ended
		s.origin.sentSpan = true
		leaving.bytes += originBytes
	}
	p.letGo(s)
	return leaving
}

// outgoing is a span in the queue, whose goroutine reads it.
type outgoing struct {
	*tracepb.Span
	origin   *origin
	isKernel bool
	bytes    int
}

func (s outgoing) duration() int64 { return int64(s.EndTimeUnixNano - s.StartTimeUnixNano) }
