package otelbridge

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

// preferEvery picks by sequence number the collectives that come before ordinary work. So where the budget is short,
// all ranks keep the same ones, though each has an exporter of its own.
const preferEvery = 64

func (p *process) chooseCollectives(records []gpulog.Collective) {
	for i := range records {
		c := &records[i]
		if c.Flags&(gpulog.CollectiveTimed|gpulog.CollectiveFolded) != gpulog.CollectiveTimed { // a count, or a sum
			continue
		}

		base := p.baselines.collectives.at(uint32(c.Operation), &p.baselines.account)
		priority := priorityOf(base.observe(c.End-c.Start, p.found.Now))
		if c.Sequence != 0 && c.Sequence%preferEvery == 0 {
			priority = max(priority, budget.Preferred)
		}
		if p.admit(priority, 0) {
			base.gotSpan(p.found.Now)
			p.unplaced = append(p.unplaced, p.newCollectiveSpan(c))
		}
	}
}

func (p *process) newCollectiveSpan(c *gpulog.Collective) *span {
	p.workSpans++
	operation := c.Operation.String()
	s := p.newSpan(operation, p.ids.derive(workID, uint64(c.Start), p.workSpans), c.Start, c.End, noDevice)
	s.Attributes = attributes{
		stringAttribute("gpu.kind", "collective"),
		stringAttribute("gpu.collective.operation", operation),
	}
	s.addFields(prefixed("gpu.collective.", lines.CollectiveFields(c)))
	p.count(s)
	return s
}
