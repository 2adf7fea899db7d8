package otelbridge

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/lineage"
)

func (p *process) chooseRegions(regions []gpulog.Region) {
	for i := range regions {
		r := &regions[i]
		if r.Flags&(gpulog.RegionFolded|gpulog.RegionOpen) != 0 { // a sum of many, or not yet a reading
			continue
		}
		if s := p.unfinished[r.ID]; s != nil && r.ID&gpulog.InSampledTrace != 0 { // its children gave it a span
			p.finishRegion(s, r)
			continue
		}

		base := p.baselines.regions.at(r.Name, &p.baselines.account)
		notable := base.observe(max(r.End-r.Start, r.DeviceTime), p.found.Now)
		if p.admit(priorityOf(notable), r.ID) {
			base.gotSpan(p.found.Now)
			p.unplaced = append(p.unplaced, p.newRegionSpan(r))
		}
	}
}

// chooseSamples decides on the launches that light timers timed. None of them wrote a line or has nodes.
func (p *process) chooseSamples(samples []gpulog.Sample) {
	for i := range samples {
		w := &samples[i].Work
		if w.Flags&gpulog.Folded != 0 {
			continue
		}

		base := p.baselines.ofWork(w)
		notable := base.observe(w.Duration(), p.found.Now)
		if p.admit(priorityOf(notable), w.Region) {
			base.gotSpan(p.found.Now)
			p.unplaced = append(p.unplaced, p.newSampleSpan(&samples[i]))
		}
	}
}

// candidate is a record of work that may get a span, and what speaks for it.
type candidate struct {
	work     *gpulog.Work
	baseline *baseline
	notable  bool
	results  []gpulog.Result // of the trace generators
	lines    []*line         // that its launch wrote
}

func (p *process) chooseWork(b *gpulog.Batch) {
	results := map[int][]gpulog.Result{} // by index in b.Work
	for _, r := range b.Results {
		results[r.Work] = append(results[r.Work], r)
	}

	next := 0
	for _, match := range p.linesWaiting.Take(b.Work) {
		p.chooseAmong(b.Work[:match.Work], next, results)

		w := &b.Work[match.Work]
		base := p.baselines.ofWork(w)
		notable := base.observe(w.Duration(), p.found.Now)
		p.choose(candidate{work: w, baseline: base, notable: notable, results: results[match.Work], lines: match.Lines})
		next = match.Work + 1
	}
	p.chooseAmong(b.Work, next, results)
}

// chooseAmong decides on the records from work[first] on, none of which wrote a line.
//
// This is the hot path. When the budget is spent, it leaves out most records with no call and no lookup.
func (p *process) chooseAmong(work []gpulog.Work, first int, results map[int][]gpulog.Result) {
	now := p.found.Now
	room := p.room()
	noResults := len(results) == 0

	for i := first; i < len(work); i++ {
		w := &work[i]
		if w.Flags&gpulog.Folded != 0 { // a sum or an estimate is no span that was left out, and no launch's duration
			continue
		}
		base := p.baselines.ofKnownKernel(w)
		if base == nil {
			base = p.baselines.ofWork(w)
		}
		notable := base.observe(w.Duration(), now)
		choice := p.callerChoiceIn(w.Region)

		// A record from a graph may have to lengthen a span that exists, whatever the budget.
		switch {
		case w.Graph != 0 || !noResults || !room.excludes(notable, choice):
			p.choose(candidate{work: w, baseline: base, notable: notable, results: results[i]})
			room = p.room()
		case choice == traceNotSampled:
			p.leftOut.traceNotSampled++
		default:
			p.leftOut.overBudget++
		}
	}
}

// choose gives a candidate a span, if it may have one.
func (p *process) choose(c candidate) {
	w := c.work
	switch {
	case w.Flags&gpulog.Folded != 0 || isQUDATotal(w): // it never was one stretch of time
		return
	case w.Graph != 0 && w.Flags&gpulog.Untimed != 0:
		p.leftOut.overBudget++
		return
	case w.Kind == gpulog.Graph && p.lengthenGraphSpan(w):
		return
	case lineage.ContinuesReplay(w): // its start was left out, and counted then
		return
	}

	priority := priorityOf(c.notable || len(c.results) > 0)
	for _, l := range c.lines {
		priority = max(priority, l.priority())
	}

	var s *span
	if p.admit(priority, w.Region) {
		c.baseline.gotSpan(p.found.Now)
		s = p.keep(w)
		p.addResults(s, c.results)
	}
	for _, l := range c.lines {
		l.settle(s)
	}
}

// keep makes the span of a record that was admitted. A graph's node gets the span of its graph's launch too.
func (p *process) keep(w *gpulog.Work) *span {
	s := p.newWorkSpan(w)
	if w.Kind == gpulog.Graph {
		p.graphSpans.Put(lineage.ReplayOf(w), s)
	} else if lineage.IsNode(w) {
		s.graph = p.graphSpanOf(w)
	}

	p.unplaced = append(p.unplaced, s)
	return s
}

func (p *process) graphSpanOf(node *gpulog.Work) *span {
	if s := p.graphSpans.Get(lineage.ReplayOf(node)); s != nil {
		return s
	}
	p.spanBudget.Charge()
	launch := node.GraphLaunch()
	return p.keep(&launch)
}

// lengthenGraphSpan reports whether the launch of a graph has a span already, from one of its nodes or from an earlier
// part of it. If that span has not been sent, it makes it cover w.
func (p *process) lengthenGraphSpan(w *gpulog.Work) bool {
	s := p.graphSpans.Get(lineage.ReplayOf(w))
	if s != nil && !s.isDone() {
		s.cover(w.Start, w.End)
	}
	return s != nil
}
