package dump

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

func describeCollectives(b *gpulog.Batch, e *entry, write func(*entry)) {
	for i := range b.Collectives {
		c := &b.Collectives[i]
		if c.Flags&gpulog.CollectiveTimed != 0 {
			e.reset("collective", c.Operation.String(), c.Start)
			e.duration = max(0, c.End-c.Start)
		} else { // a kind of its own, since the timed calls are among these
			e.reset("collective_call", c.Operation.String(), c.Start)
			e.track = track{shows: fixedName, label: "calls of collectives"}
		}
		if c.Flags&gpulog.CollectiveFolded != 0 {
			e.time = noTime
		}
		e.addFields(lines.CollectiveFields(c))
		write(e)
	}
}

// describeIncidents shows what the analyses have found. A stall is a moment when it is reported, and a stretch of time
// once its length is known.
func describeIncidents(b *gpulog.Batch, found *analysis.Findings, e *entry, write func(*entry)) {
	for _, incident := range lines.Incidents(b, found) {
		e.reset(string(incident.Kind), incident.Message, incident.End)
		e.track = track{shows: fixedName, label: "stalls and crashes"}
		e.marked = true
		if incident.Kind == lines.StallEnd {
			e.name = "stall in " + incident.Suspects
			e.time = incident.Start
			e.duration = incident.End - incident.Start
			e.marked = false
		}

		if incident.Device != lines.NoDevice {
			e.add("device", int64(incident.Device))
		}
		e.addFields(incident.Fields)
		for _, m := range incident.Memory {
			e.add(m.Kind.String()+"_bytes", int64(m.Bytes))
			e.add(m.Kind.String()+"_peak_bytes", int64(m.Peak))
		}
		e.addUnlessEmpty("stacktrace", incident.Stacktrace)
		write(e)
	}
}

func (e *entry) addFields(fields []lines.Field) {
	for _, f := range fields {
		switch f.Key {
		case "kind": // which here is that of the entry
			f.Key = "work_kind"
		case "line": // which here is a number, of a log site
			f.Key = lineKey
		}
		e.add(f.Key, f.Value)
	}
}
