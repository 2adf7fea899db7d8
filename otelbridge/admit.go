package otelbridge

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

// callerChoice says whether a record lies in a caller's trace, and whether the caller sampled that trace.
type callerChoice uint8

const (
	noCallerChoice callerChoice = iota
	traceSampled
	traceNotSampled
)

// callerChoiceIn returns the choice for a record in a region, or in none if that is 0. A region's traceparent comes
// before the process's.
func (p *process) callerChoiceIn(region uint64) callerChoice {
	switch {
	case region&gpulog.InSampledTrace != 0:
		return traceSampled
	case region&gpulog.InTrace != 0 || p.caller.notSampled:
		return traceNotSampled
	default:
		return noCallerChoice
	}
}

// leftOut counts the records of the current batch that got no span, by reason.
type leftOut struct {
	overBudget, traceNotSampled, noMemory int
}

func (p *process) countLeftOut() {
	p.ledger.Skip(budget.Spans, budget.OverBudget, p.leftOut.overBudget)
	p.ledger.Skip(budget.Spans, budget.TraceNotSampled, p.leftOut.traceNotSampled)
	p.ledger.Shed(budget.Spans, p.leftOut.noMemory)
	p.leftOut = leftOut{}
}

// admit reports whether a record in the given region gets a span. It spends the budget, or counts the record.
func (p *process) admit(priority budget.Priority, region uint64) bool {
	choice := p.callerChoiceIn(region)
	if choice == traceNotSampled && priority != budget.Urgent {
		p.leftOut.traceNotSampled++
		return false
	}
	if choice == traceSampled {
		priority = max(priority, budget.Preferred)
	}

	if !p.spanBudget.Take(priority) {
		p.leftOut.overBudget++
		return false
	}
	if priority != budget.Urgent && !p.keepsAllSpans() && p.roomToWait() < spanBytes {
		p.leftOut.noMemory++
		return false
	}
	return true
}

func priorityOf(notable bool) budget.Priority {
	if notable {
		return budget.Notable
	}
	return budget.Ordinary
}

// room says which priorities the budget has room for. It changes only when a record is admitted, so a loop over
// records can keep it.
type room struct {
	ordinary, preferred, notable bool
}

func (p *process) room() room {
	return room{
		ordinary:  p.spanBudget.Has(budget.Ordinary),
		preferred: p.spanBudget.Has(budget.Preferred),
		notable:   p.spanBudget.Has(budget.Notable),
	}
}

// excludes reports whether admit is sure to refuse a record that wrote no line.
func (r room) excludes(notable bool, choice callerChoice) bool {
	switch {
	case r.ordinary, notable && r.notable:
		return false
	default:
		return choice != traceSampled || !r.preferred
	}
}
