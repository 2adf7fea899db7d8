package otelbridge

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

const (
	// parentWait is how long a span waits for the region around it to end.
	parentWait = int64(5 * time.Second)
	// maxUnplaced bounds the spans that wait for parents, when there is no budget to do it.
	maxUnplaced = 1 << 16
	// maxDepth ends the search for parents, since a damaged file's regions can form a loop.
	maxDepth = 64
	// ownTraceLength is how long an outermost region must be to have a trace to itself.
	ownTraceLength = int64(50 * time.Millisecond)
)

// placement is what a span passes on to the parents that are placed for its sake.
type placement struct {
	// waitIsOver passes over a region that has not ended. That is also what keeps a region around a whole program
	// from making one endless trace.
	waitIsOver bool
	// hasError lets the spans into a trace that is full.
	hasError bool
}

// placeChosen places the spans that need not wait for their parents any longer.
func (p *process) placeChosen() {
	noneMayWait := p.ending || len(p.unplaced) > maxUnplaced
	p.unplaced = slices.DeleteFunc(p.unplaced, func(s *span) bool {
		how := placement{waitIsOver: noneMayWait || p.since(s.chosenAt) > parentWait, hasError: s.hasError()}
		return p.place(s, how, 0)
	})
}

// place gives a span its parent and its trace, and first its parents theirs. It reports false if that has to wait.
func (p *process) place(s *span, how placement, depth int) bool {
	if s.isPlaced() {
		return true
	}

	parent := s.graph
	if s.liesInRegion() && depth < maxDepth {
		parent = p.regionSpan(s.parentRegion)
		if parent == nil && !how.waitIsOver {
			return false
		}
	}
	if parent != nil && !p.place(parent, how, depth+1) {
		return false
	}

	switch {
	case s.trace != nil: // it was among its own parents, and was placed as one
	case parent != nil && !parent.takesChildren() && !how.hasError:
		s.dropped = true
		p.ledger.Skip(budget.Spans, budget.TraceFull, 1)
	case parent != nil && !parent.dropped:
		p.joinParent(s, parent)
	default:
		p.placeOutermost(s)
	}
	return true
}

// placeOutermost places a span that no other record's span encloses.
func (p *process) placeOutermost(s *span) {
	switch {
	case s.caller != nil:
		p.joinCaller(s, *s.caller, nil)
	case s.step != nil:
		p.joinParent(s, p.stepSpan(s))
	case s.isRegion && s.duration() >= ownTraceLength:
		p.startTrace(s, nil)
	default:
		p.joinParent(s, p.windowSpan(s))
	}
}

// regionSpan returns the span of a region that is a parent, or nil if nothing is known of the region yet. A span that
// is kept has its parents, so this makes one if the budget left the region out.
func (p *process) regionSpan(id uint64) *span {
	if s := p.unfinished[id]; s != nil {
		return s
	}
	if s := p.regionSpans.Get(id); s != nil {
		return s
	}

	r := p.found.Regions.Find(id)
	if r == nil {
		return nil
	}
	p.spanBudget.Charge()
	return p.newRegionSpan(r)
}

// holdUntilComplete keeps a span that has just been placed until it can be sent. g is its group, or nil.
func (p *process) holdUntilComplete(s *span, g *group) {
	var region *gpulog.Region
	if s.isOpen {
		region = p.found.Regions.Find(s.ownRegion)
	}

	switch {
	case region != nil && region.Flags&gpulog.RegionOpen != 0:
		p.unfinished[region.ID] = s
	case region != nil: // it ended while the span waited to be placed
		p.finishRegion(s, region)
	case g != nil && !g.sent:
		g.add(s)
	default:
		p.ready = append(p.ready, s)
	}
}

// finishRegion completes a placed span that was made before its region ended.
func (p *process) finishRegion(s *span, r *gpulog.Region) {
	delete(p.unfinished, r.ID)
	p.describeRegion(s, r)
	p.ready = append(p.ready, s)
}
