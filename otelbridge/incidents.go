package otelbridge

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

const stacktraceKey = "code.stacktrace"

// reportIncidents sends stalls and crashes at once. They take nothing from the budgets, and have places of their own
// in the queues.
func (p *process) reportIncidents(b *gpulog.Batch) {
	for _, incident := range lines.Incidents(b, p.found) {
		switch {
		case incident.Kind == lines.Stall:
			p.stallSpan = p.sendIncidentSpan(&incident)
			p.emitIncident(&incident, p.stallSpan)
		case incident.Kind == lines.Crash:
			p.emitIncident(&incident, p.sendIncidentSpan(&incident))
		case incident.Outcome != lines.Unfinished: // only the exporter has stopped
			p.emitIncident(&incident, p.stallSpan)
		}
	}
}

// sendIncidentSpan returns the span's context, which is not valid if spans are off.
func (p *process) sendIncidentSpan(incident *lines.Incident) oteltrace.SpanContext {
	if p.spans == nil {
		return oteltrace.SpanContext{}
	}
	if p.options.NoSpans {
		p.ledger.Skip(budget.Spans, budget.OverBudget, 1)
		return oteltrace.SpanContext{}
	}

	id := p.ids.derive(incidentID, uint64(incident.Start), uint64(incident.End))
	s := p.newSpan(string(incident.Kind), id, incident.Start, incident.End, incident.Device)
	s.isUrgent = true
	s.Attributes = attributes{stringAttribute("gpu.kind", string(incident.Kind))}
	s.addFields(incidentFields(incident))
	if incident.Stacktrace != "" {
		s.Attributes = append(s.Attributes, printableAttribute(stacktraceKey, incident.Stacktrace))
	}
	s.setError(incident.Message)
	p.count(s)

	p.startTrace(s, nil)
	return s.context()
}

func (p *process) emitIncident(incident *lines.Incident, span oteltrace.SpanContext) {
	if p.logs == nil {
		return
	}

	level := gpulog.Error
	if incident.Outcome == lines.Resumed {
		level = gpulog.Info
	}
	r := newRecord(time.Unix(0, incident.End), level, incident.Message)
	r.SetEventName("gpu." + string(incident.Kind))
	for _, field := range incidentFields(incident) {
		r.AddAttributes(fieldAttribute(field.Key, field.Value))
	}
	if incident.Stacktrace != "" {
		r.AddAttributes(attribute.String(stacktraceKey, incident.Stacktrace))
	}
	if incident.Kind != lines.Crash {
		r.AddAttributes(attribute.Float64("gpu.stall.seconds", time.Duration(incident.End-incident.Start).Seconds()))
	}

	logger := newLogger(p.origin(incident.Device).resource, p.logs.PutUrgent)
	logger.Emit(oteltrace.ContextWithSpanContext(context.Background(), span), r)
}

// incidentFields returns an incident's details under the names of attributes.
func incidentFields(incident *lines.Incident) []lines.Field {
	if incident.Kind != lines.Crash {
		return prefixed("gpu.stall.", incident.Fields)
	}

	fields := prefixed("gpu.crash.", incident.Fields)
	for _, m := range incident.Memory {
		held := []lines.Field{{Key: "bytes", Value: int64(m.Bytes)}, {Key: "peak_bytes", Value: int64(m.Peak)}}
		fields = append(fields, prefixed("gpu.memory."+m.Kind.String()+".", held)...)
	}
	return fields
}
