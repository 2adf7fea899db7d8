package otelbridge

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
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
	// With a budget, admit has kept the waiting spans within their share.
	mustMakeRoom := p.keepsAllSpans() && p.roomToWait() < 0

	chosen := p.unplaced
	p.unplaced = nil // it gains the parents that are made meanwhile
	stillWaiting := slices.DeleteFunc(chosen, func(s *span) bool {
		how := placement{waitIsOver: noneMayWait || p.since(s.chosenAt) > parentWait, hasError: s.hasError()}
		placed := p.place(s, how, 0)
		if placed || !mustMakeRoom {
			return placed
		}
		quota.Shed(quota.Lineage, 1)
		how.waitIsOver = true
		return p.place(s, how, 0)
	})
	p.unplaced = slices.Concat(stillWaiting, p.unplaced) // which also frees a list that a burst made long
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
	case s.isPlaced(): // it was among its own parents, and was placed as one
	case parent != nil && !parent.takesChildren() && !how.hasError:
		s.dropped = true
		p.letGo(s)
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
	if r == nil || p.mayHaveHadSpan(r) {
		return nil
	}
	p.spanBudget.Charge()
	s := p.newRegionSpan(r)
	p.unplaced = append(p.unplaced, s) // so that it is placed even if its children come to forget it
	return s
}

// forgetRegionSpan is told of a span that is forgotten early, while its region may still be found.
func (p *process) forgetRegionSpan(s *span) {
	p.shedParent(s)
	p.forgottenUntil = max(p.forgottenUntil, s.end)
}

func (p *process) mayHaveHadSpan(r *gpulog.Region) bool {
	return p.forgottenUntil != 0 && r.End <= p.forgottenUntil && r.Flags&gpulog.RegionOpen == 0
}

// holdUntilComplete keeps a span that has just been placed until it can be sent. g is its group, or nil.
func (p *process) holdUntilComplete(s *span, g *group) {
	var region *gpulog.Region
	if s.isOpen {
		region = p.found.Regions.Find(s.ownRegion)
	}

	switch {
	case s.isUrgent:
		p.spans.PutUrgent(p.toOutgoing(s))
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
