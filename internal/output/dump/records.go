// Package dump writes records out, with no caps: as text, as JSON, or as a Perfetto timeline.
package dump

import (
	"encoding/hex"
	"io"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/enrich"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Sink is a gpulog.Sink that must be closed, which reports any fault in writing.
type Sink interface {
	gpulog.Sink
	io.Closer
}

// entry is any record as a list of fields, from which each format makes its own.
type entry struct {
	kind, name string
	time       int64 // 0 if it has none
	duration   int64 // -1 if it has none
	fields     []field
	line       *lines.Line  // of a log
	work       *gpulog.Work // of work
	thread     uint32       // of a region
}

// field's value is a string, int64, float64 or bool.
type field struct {
	key   string
	value any
}

func (e *entry) reset(kind, name string, time, duration int64) {
	*e = entry{kind: kind, name: name, time: time, duration: duration, fields: e.fields[:0]}
}

func (e *entry) add(key string, value any) { e.fields = append(e.fields, field{key, value}) }

func number[T uint8 | uint16 | uint32 | uint64 | int64](e *entry, key string, n T) {
	if n != 0 {
		e.add(key, int64(n))
	}
}

// entries yields each record of a batch. The entry is valid until the next.
func entries(b *gpulog.Batch) func(func(*entry) bool) {
	return func(yield func(*entry) bool) {
		var e entry
		more := true
		emit := func() { more = more && yield(&e) }
		for i := range b.Logs {
			for n := range b.Logs[i].Len() {
				line := lines.Format(b.Process, &b.Logs[i], n)
				e.reset(strings.Replace(b.Logs[i].Site.Kind.String(), "line", "log", 1), line.Message, b.Logs[i].Time, -1)
				e.describeLine(&line)
				emit()
			}
		}
		for _, m := range b.Memory {
			e.reset("memory", m.Kind.String(), m.Time, -1)
			if m.PeakOnly == 0 {
				e.fields = append(e.fields, field{"bytes", int64(m.Bytes)})
			}
			e.fields = append(e.fields, field{"peak_bytes", int64(m.Peak)})
			if m.Kind == gpulog.DeviceMemory {
				e.add("device", int64(m.Device))
			}
			emit()
		}
		for i := range b.Work {
			e.describeWork(b.Process, &b.Work[i])
			emit()
		}
		for _, n := range b.Notes {
			e.reset("attribute", text.Printable(n.Key), 0, -1)
			e.fields = append(e.fields, field{"value", text.Printable(n.Value)}, field{"region", regionID(n.Region)})
			emit()
		}
		for i := range b.Regions {
			if r := &b.Regions[i]; r.Flags&gpulog.RegionOpen == 0 {
				e.describeRegion(b.Process, r)
				emit()
			}
		}
		for i := range b.Results {
			e.describeResult(b, &b.Results[i])
			emit()
		}
		for _, t := range b.Tallies {
			e.reset("tally", text.Printable(b.Process.Sites[t.Site].Label()), 0, -1)
			e.add("records", int64(t.Records))
			emit()
		}
		for _, l := range b.Losses {
			e.reset("loss", l.Reason.String(), b.Time, -1)
			e.add("records", int64(l.Records))
			number(&e, "bytes", l.Bytes)
			emit()
		}
		if b.Exit == gpulog.Unclean {
			e.reset("exit", b.Exit.String(), b.Time, -1)
			emit()
		}
	}
}

func regionID(id uint64) int64 { return int64(id &^ (gpulog.InTrace | gpulog.InSampledTrace)) }

func (e *entry) describeLine(l *lines.Line) {
	e.line = l
	e.fields = append(e.fields, field{"level", l.Level}, field{"file", l.File}, field{"line", int64(l.Line)})
	if l.Block != nil {
		e.fields = append(e.fields, field{"block", lines.Triple(*l.Block)}, field{"thread", lines.Triple(*l.Thread)}, field{"launch", int64(l.Origin.Launch)})
	}
	if l.Fields != nil {
		e.add("fields", l.Fields)
	}
}

func (e *entry) describeWork(p *gpulog.Process, w *gpulog.Work) {
	e.reset(w.Kind.String(), enrich.WorkName(p, w).Label, w.Start, w.Duration())
	if e.work = w; w.Kind >= gpulog.Modeled {
		key := enrich.ParseKey(p.Name(w.Name))
		e.fields = append(e.fields, field{"modeled", true}, field{"volume", text.Printable(key.Volume)}, field{"aux", text.Printable(key.Aux)})
	} else {
		e.fields = append(e.fields, field{"device", int64(w.Device)}, field{"stream", int64(w.Stream)})
	}
	if w.Block[0] != 0 {
		e.fields = append(e.fields, field{"grid", lines.Triple(w.Grid)}, field{"block", lines.Triple(w.Block)})
	}
	if w.Count != 1 {
		e.add("count", int64(w.Count))
	}
	number(e, "registers", w.Registers)
	number(e, "shared_bytes", w.Shared)
	number(e, "bytes", w.Bytes)
	number(e, "launch", w.Launch)
	number(e, "graph", w.Graph)
	number(e, "region", regionID(w.Region))
	e.describeWait(w.Queued, w.Submitted)
	if w.Flags&gpulog.Sampled != 0 {
		e.add("sampled", true)
	}
	if w.Flags&gpulog.Untimed != 0 {
		e.duration = -1
	}
}

func (e *entry) describeWait(queued, submitted int64) {
	if queued != 0 {
		e.fields = append(e.fields, field{"since_queued_ns", e.time - queued}, field{"since_submitted_ns", e.time - submitted})
	}
}

func (e *entry) describeRegion(p *gpulog.Process, r *gpulog.Region) {
	e.reset("region", text.Printable(p.Name(r.Name)), r.Start, r.End-r.Start)
	e.thread = r.Thread
	number(e, "id", regionID(r.ID))
	number(e, "parent", regionID(r.Parent))
	if r.Count != 1 {
		e.add("count", int64(r.Count))
	}
	if r.Flags&gpulog.HasStep != 0 {
		e.add("step", r.Step)
	}
	if r.Flags&gpulog.HasDeviceTime != 0 {
		e.add("device_ns", r.DeviceTime)
	}
	for d, domain := range gpulog.EnergyDomains {
		if r.Flags&(gpulog.HasEnergy<<d) != 0 {
			e.add(domain+"_joules", r.Energy[d])
		}
	}
	if r.Trace != [16]byte{} {
		e.add("trace_id", hex.EncodeToString(r.Trace[:]))
	}
	e.describeWait(r.Queued, r.Submitted)
}

func (e *entry) describeResult(b *gpulog.Batch, r *gpulog.Result) {
	e.reset("result", text.Printable(r.Analysis+"."+r.Measure), b.Time, -1)
	if e.add("value", r.Value); r.Work >= 0 {
		e.time = b.Work[r.Work].End
	}
	e.add("kernel", enrich.ResultKernel(b, r))
	if r.Site != "" {
		e.add("site", text.Printable(r.Site))
	}
	if r.Note != "" {
		e.add("note", text.Printable(r.Note))
	}
}
