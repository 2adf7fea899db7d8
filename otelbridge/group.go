package otelbridge

import (
	"slices"
	"time"
)

// A group is sent when it is this old, or has this many spans.
const (
	maxGroupAge   = int64(2 * time.Second)
	maxGroupSpans = 1000
)

// group is a span that stands for no record, and the spans below it. It is a step, or a window that gathers spans
// with no parent of their own. Its root's times are those of its members, so they all wait and are sent together.
type group struct {
	root     *span
	members  []*span // the root among them
	openedAt int64
	sent     bool
}

func (g *group) add(s *span) {
	s.group = g
	g.members = append(g.members, s)
	g.root.cover(s.start(), s.end())
}

// newGroup starts a group, and its trace, for the sake of its first member.
func (p *process) newGroup(name string, id uint64, first *span) *group {
	g := &group{root: p.newSpan(name, id, first.start(), first.end(), noDevice), openedAt: p.found.Now}
	p.spanBudget.Charge()
	p.startTrace(g.root, g)
	p.groups = append(p.groups, g)
	return g
}

// windowSpan returns the root of the window that s is to join.
func (p *process) windowSpan(s *span) *span {
	if p.window == nil || p.window.sent || len(p.window.members) >= maxGroupSpans {
		p.window = p.newGroup("gpu work", p.ids.derive(windowID, uint64(s.start()), s.idNumber()), s)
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
	noneMayWait := p.ending || len(p.groups) >= maxCached
	p.groups = slices.DeleteFunc(p.groups, func(g *group) (sent bool) {
		if noneMayWait || p.since(g.openedAt) >= maxGroupAge || len(g.members) >= maxGroupSpans {
			p.sendGroup(g)
		}
		return g.sent
	})

	if p.ending {
		for _, s := range p.unfinished {
			s.cover(s.start(), p.found.Now)
			s.Attributes = append(s.Attributes, boolAttribute("gpu.region.unfinished", true))
			p.ready = append(p.ready, s)
		}
	}

	p.send(p.ready)
	clear(p.ready)
	p.ready = p.ready[:0]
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
	for _, s := range spans {
		s.sent = true
	}
	p.spans.Put(spans...)
}
