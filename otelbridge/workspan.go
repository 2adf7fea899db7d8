package otelbridge

import (
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/occupancy"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/codes"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const (
	keptDescriptions = 1024
	descriptionBytes = 288 // with its key, and without its text

	maxNameBytes = 4096 // of a kernel's full name
	// These limit the results on a span. The counts are those of the SDKs.
	maxEvents     = 128
	maxAttributes = 128
	maxNoteBytes  = 1024
)

// description is the name and the attributes of a span of work. Many launches share one.
type description struct {
	name       string
	attributes encodedAttributes
}

func newDescriptions() recent.Map[descriptionKey, *description] {
	return recent.Map[descriptionKey, *description]{
		Use:        quota.Lineage,
		Generation: keptDescriptions,
		Bytes:      func(d *description) int { return descriptionBytes + len(d.name) + cap(d.attributes) },
	}
}

// descriptionKey is all that a description depends on.
type descriptionKey struct {
	work   gpulog.Work // without what differs from one launch to the next
	memory heldMemory
}

// heldMemory is memory as it stood when a kernel started, by kind. It has no padding between its fields, so a map
// hashes it in one piece.
type heldMemory struct {
	bytes, peak [codes.MemoryKinds]uint64
	known       [codes.MemoryKinds]bool
}

func (p *process) newWorkSpan(w *gpulog.Work) *span {
	d := p.description(w)
	p.workSpans++

	s := p.newSpan(d.name, p.ids.derive(workID, uint64(w.Start), p.workSpans), w.Start, w.End, int(w.Device))
	s.parentRegion = w.Region
	s.isKernel = w.Kind == gpulog.Kernel
	d.attributes.addTo(s)
	s.addQueueEvents(w.Queued, w.Submitted)
	p.count(s)
	return s
}

func (p *process) newSampleSpan(sample *gpulog.Sample) *span {
	s := p.newWorkSpan(&sample.Work)
	s.Attributes = append(s.Attributes, intAttribute("gpu.sample.weight", sample.Weight))
	p.count(s)
	return s
}

func (p *process) description(w *gpulog.Work) *description {
	key := descriptionKey{work: *w}
	clearPerLaunch(&key.work)
	if p.found.Lines.Of(w.Stack) == "" { // it may be known for the next launch
		key.work.Stack = 0
	}
	if w.Kind == gpulog.Kernel || isQUDALaunch(w) {
		for kind := range codes.MemoryKinds {
			if m, known := p.found.Memory.At(kind, w); known {
				key.memory.bytes[kind] = m.Bytes
				key.memory.peak[kind] = m.Peak
				key.memory.known[kind] = true
			}
		}
	}

	d := p.descriptions.Get(key)
	if d == nil {
		d = p.newDescription(&key)
		p.descriptions.Put(key, d)
	}
	return d
}

func clearPerLaunch(w *gpulog.Work) {
	w.Start = 0
	w.End = 0
	w.Queued = 0
	w.Submitted = 0
	w.Region = 0
	w.Correlation = 0
	w.Launch = 0
}

func (p *process) newDescription(key *descriptionKey) *description {
	w := &key.work
	name := kernelname.OfWork(p.source, w)
	all := attributes{stringAttribute("gpu.kind", w.Kind.String())}

	switch {
	case w.Kind == gpulog.Kernel:
		all = append(all, p.kernelAttributes(w, name.Full())...)
	case w.Kind == gpulog.Copy:
		all = append(all,
			stringAttribute("gpu.memcpy.direction", w.Direction.String()),
			intAttribute("gpu.memcpy.bytes", w.Bytes))
		if w.Pageable != 0 {
			all = append(all, boolAttribute("gpu.memcpy.pageable", true))
		}
	case isQUDALaunch(w):
		all = append(all, qudaAttributes(p.source, w)...)
	}

	all = append(all, codeAttributes(p.found.Lines.Line(w.Stack))...)

	measured := !isQUDALaunch(w) // QUDA tells neither a stream, nor any more of memory than its peaks
	if measured {
		all = append(all, intAttribute("gpu.stream", w.Stream))
	}
	if w.Flags&gpulog.Untimed != 0 {
		all = append(all, boolAttribute("gpu.untimed", true))
	}
	for kind := range codes.MemoryKinds {
		if !key.memory.known[kind] {
			continue
		}
		prefix := "gpu.memory." + kind.String()
		all = append(all, intAttribute(prefix+".peak_bytes", key.memory.peak[kind]))
		if measured {
			all = append(all, intAttribute(prefix+".bytes", key.memory.bytes[kind]))
		}
	}
	return &description{name: name.Label, attributes: encodeAttributes(all)}
}

// codeAttributes say which line of the program launched some work.
func codeAttributes(line stacks.Line) attributes {
	if line.Label == "" {
		return nil
	}
	all := attributes{stringAttribute("gpu.line", line.Label)}
	if line.File != "" {
		all = append(all,
			stringAttribute("code.file.path", cut(line.File, maxNameBytes)),
			stringAttribute("code.function.name", cut(line.Function, maxNameBytes)))
	}
	if line.Number != 0 {
		all = append(all, intAttribute("code.line.number", line.Number))
	}
	return all
}

func (p *process) kernelAttributes(w *gpulog.Work, fullName string) attributes {
	all := attributes{
		stringAttribute("gpu.kernel.name", cut(fullName, maxNameBytes)),
		stringAttribute("gpu.kernel.class", p.found.Classes.FineOf(w.Name).String()),
	}
	if w.Block[0] != 0 {
		all = append(all,
			stringAttribute("gpu.kernel.grid", lines.Triple(w.Grid)),
			stringAttribute("gpu.kernel.block", lines.Triple(w.Block)))
	}
	if w.Registers != 0 {
		all = append(all,
			intAttribute("gpu.kernel.registers", w.Registers),
			intAttribute("gpu.kernel.shared_bytes", w.Shared))
	}
	if ratio, known := occupancy.LimitsOf(p.source.Devices[w.Device]).Of(w); known {
		all = append(all, floatAttribute("gpu.kernel.theoretical_occupancy", ratio))
	}
	return all
}

// addResults puts the trace generators' figures for the whole launch in attributes. Those for one site, and those
// with a note, become events.
func (p *process) addResults(s *span, results []gpulog.Result) {
	if len(results) == 0 {
		return
	}
	for _, r := range results {
		name := text.Label("gpu.trace." + r.Analysis + "." + r.Measure)
		if r.Site == "" {
			s.addResultAttribute(name, r)
		}
		if r.Site != "" || r.Note != "" {
			s.addResultEvent(name, r)
		}
	}
	p.count(s)
}

func (s *span) addResultAttribute(name string, r gpulog.Result) {
	if len(s.Attributes) >= maxAttributes {
		s.DroppedAttributesCount++
		return
	}
	s.Attributes = append(s.Attributes, floatAttribute(name, r.Value))
}

func (s *span) addResultEvent(name string, r gpulog.Result) {
	if len(s.Events) >= maxEvents {
		s.DroppedEventsCount++
		return
	}
	s.Events = append(s.Events, &tracepb.Span_Event{
		Name:         name,
		TimeUnixNano: uint64(s.end),
		Attributes: attributes{
			stringAttribute("site", cut(r.Site, maxNoteBytes)),
			floatAttribute("value", r.Value),
			stringAttribute("note", cut(r.Note, maxNoteBytes)),
		},
	})
}

func cut(s string, maxBytes int) string { return s[:min(len(s), maxBytes)] }
