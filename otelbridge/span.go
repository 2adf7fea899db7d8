package otelbridge

import (
	"encoding/binary"
	"encoding/hex"
	"slices"
	"time"

	"go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/occupancy"
	"github.com/gpuexporter/gpu-exporter/internal/enrich"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// span is an OTLP span and what it takes to place it. Once sent, its OTLP part belongs to the queue.
type span struct {
	tracepb.Span
	id     [8]byte
	origin *origin
	chosen int64

	region   uint64 // its parent, unless it has one of these three
	graph    *span
	caller   *trace.SpanContext
	step     *int64
	regionID uint64

	family *family
	group  *group

	isKernel, isRegion, unended, dropped, sent bool
}

func (s *span) start() int64 { return int64(s.StartTimeUnixNano) }
func (s *span) end() int64   { return int64(s.EndTimeUnixNano) }
func (s *span) urgent() bool { return s.Status != nil }

func (s *span) stretch(start, end int64) {
	s.StartTimeUnixNano, s.EndTimeUnixNano = uint64(min(s.start(), start)), uint64(max(s.end(), end))
}

// cover stretches a graph's span over more of its nodes.
func (s *span) cover(w *gpulog.Work) {
	if !s.sent {
		s.stretch(w.Start, w.End)
	}
}

func (p *process) newSpan(name string, start, end int64, id uint64, device int) *span {
	s := &span{origin: p.origin(device), chosen: p.now}
	binary.BigEndian.PutUint64(s.id[:], id)
	s.SpanId, s.Name, s.Kind, s.Flags = s.id[:], name, tracepb.Span_SPAN_KIND_INTERNAL, uint32(trace.FlagsSampled)
	s.StartTimeUnixNano, s.EndTimeUnixNano = uint64(start), uint64(end)
	return s
}

func (p *process) groupSpan(name string, first *span, id uint64) *span {
	return p.newSpan(name, first.start(), first.end(), id, -1)
}

// look is the name and attributes that launches with the same lookKey share.
type look struct {
	name       string
	attributes encoded
}

type lookKey struct {
	work   gpulog.Work // with what differs between launches cleared
	memory [gpulog.MemoryKinds][2]uint64
}

func (p *process) workSpan(w *gpulog.Work) *span {
	key := lookKey{work: *w}
	k := &key.work
	k.Start, k.End, k.Queued, k.Submitted, k.Region, k.Correlation, k.Launch = 0, 0, 0, 0, 0, 0, 0
	if w.Kind == gpulog.Kernel || w.Kind == gpulog.ModeledTrace {
		for kind := range gpulog.MemoryKinds {
			if m, ok := p.memory.At(kind, w); ok {
				key.memory[kind] = [2]uint64{m.Bytes + 1, m.Peak}
			}
		}
	}
	l := p.looks[key]
	if l == nil {
		if len(p.looks) >= maxRemembered/4 {
			clear(p.looks)
		}
		l = p.newLook(&key)
		p.looks[key] = l
	}
	p.serial++
	s := p.newSpan(l.name, w.Start, w.End, p.id(5, uint64(w.Start), p.serial), int(w.Device))
	s.region, s.isKernel = w.Region, w.Kind == gpulog.Kernel
	l.attributes.addTo(s)
	if w.Queued != 0 {
		s.waited(w.Queued, w.Submitted)
	}
	return s
}

func (p *process) newLook(key *lookKey) *look {
	w := &key.work
	name := enrich.WorkName(p.source, w)
	a := []*commonpb.KeyValue{str("gpu.kind", w.Kind.String())}
	switch w.Kind {
	case gpulog.Kernel:
		a = append(a, str("gpu.kernel.name", name.Full[:min(len(name.Full), 4096)]))
		if w.Block[0] != 0 {
			a = append(a, str("gpu.kernel.grid", lines.Triple(w.Grid)), str("gpu.kernel.block", lines.Triple(w.Block)))
		}
		if w.Registers != 0 {
			a = append(a, integer("gpu.kernel.registers", w.Registers), integer("gpu.kernel.shared_bytes", w.Shared))
		}
		if occupancy, ok := occupancy.LimitsOf(p.source.Devices[w.Device]).Of(w); ok {
			a = append(a, float("gpu.kernel.theoretical_occupancy", occupancy))
		}
	case gpulog.Copy:
		a = append(a, str("gpu.memcpy.direction", w.Direction.String()), integer("gpu.memcpy.bytes", w.Bytes))
	case gpulog.ModeledTrace:
		quda := enrich.ParseKey(p.source.Name(w.Name))
		a = append(a, boolean("gpu.modeled", true), str("quda.volume", quda.Volume), str("quda.name", quda.Name), str("quda.aux", quda.Aux))
	}
	if w.Kind != gpulog.ModeledTrace {
		a = append(a, integer("gpu.stream", w.Stream))
	}
	if w.Flags&gpulog.Untimed != 0 {
		a = append(a, boolean("gpu.untimed", true))
	}
	for kind, m := range key.memory {
		if m[0] == 0 {
			continue
		}
		prefix := "gpu.memory." + gpulog.MemoryKind(kind).String()
		if a = append(a, integer(prefix+".peak_bytes", m[1])); w.Kind != gpulog.ModeledTrace { // QUDA gives only peaks
			a = append(a, integer(prefix+".bytes", m[0]-1))
		}
	}
	return &look{name.Label, encode(a)}
}

func (s *span) waited(queued, submitted int64) {
	s.Events = append(s.Events,
		&tracepb.Span_Event{Name: "queued", TimeUnixNano: uint64(queued)},
		&tracepb.Span_Event{Name: "submitted", TimeUnixNano: uint64(submitted)})
}

func (p *process) regionSpan(r *gpulog.Region) *span {
	s := p.newSpan(text.Label(p.source.Name(r.Name)), r.Start, r.End, p.id(6, r.ID), -1)
	s.region, s.regionID, s.isRegion = r.Parent, r.ID, true
	if caller := trace.NewSpanContext(trace.SpanContextConfig{TraceID: r.Trace, SpanID: r.Span}); caller.IsValid() {
		s.caller = &caller
	}
	p.describeRegion(s, r)
	return s
}

func (p *process) describeRegion(s *span, r *gpulog.Region) {
	s.StartTimeUnixNano, s.EndTimeUnixNano, s.unended = uint64(r.Start), uint64(r.End), r.Flags&gpulog.RegionOpen != 0
	a := []*commonpb.KeyValue{str("gpu.kind", "region"), integer("thread.id", r.Thread)}
	if r.Flags&gpulog.HasStep != 0 {
		s.step, a = new(r.Step), append(a, integer("gpu.step", r.Step))
	}
	if r.Flags&gpulog.HasDeviceTime != 0 {
		a = append(a, float("gpu.region.device_seconds", float64(r.DeviceTime)/1e9))
	}
	for d, domain := range gpulog.EnergyDomains {
		if r.Flags&(gpulog.HasEnergy<<d) != 0 {
			a = append(a, float("gpu.region."+domain+"_joules", r.Energy[d]))
		}
	}
	for _, n := range p.notes.get(r.ID) {
		kv := str(text.Label(n.Key), n.Value)
		a = append(slices.DeleteFunc(a, func(old *commonpb.KeyValue) bool { return old.Key == kv.Key }), kv)
	}
	if s.Attributes = a; r.Queued != 0 {
		s.waited(r.Queued, r.Submitted)
	}
}

// annotate puts the figures for a whole launch in attributes, and those for its sites in events.
func (s *span) annotate(results []gpulog.Result) {
	for _, r := range results {
		name := text.Label("gpu.trace." + r.Analysis + "." + r.Measure)
		if r.Site == "" {
			s.Attributes = append(s.Attributes, float(name, r.Value))
		}
		if r.Site == "" && r.Note == "" {
			continue
		}
		if len(s.Events) == 128 {
			s.DroppedEventsCount++
			continue
		}
		s.Events = append(s.Events, &tracepb.Span_Event{
			Name: name, TimeUnixNano: s.EndTimeUnixNano,
			Attributes: []*commonpb.KeyValue{str("site", r.Site), float("value", r.Value), str("note", r.Note)},
		})
	}
}

func byResource(spans []*span) (all []*tracepb.ResourceSpans) {
	scopes := map[*origin]*tracepb.ScopeSpans{}
	for _, s := range spans {
		in := scopes[s.origin]
		if in == nil {
			in = &tracepb.ScopeSpans{Scope: &commonpb.InstrumentationScope{Name: scope}}
			scopes[s.origin] = in
			all = append(all, &tracepb.ResourceSpans{Resource: s.origin.proto, ScopeSpans: []*tracepb.ScopeSpans{in}})
		}
		in.Spans = append(in.Spans, &s.Span)
	}
	return all
}

// announce passes on the slowest span of each kernel.
func announce(spans []*span, sent func(Kernel)) {
	type kernel struct {
		*origin
		name string
	}
	slowest := map[kernel]*span{}
	for _, s := range spans {
		if other := slowest[kernel{s.origin, s.Name}]; s.isKernel && (other == nil || s.end()-s.start() > other.end()-other.start()) {
			slowest[kernel{s.origin, s.Name}] = s
		}
	}
	for k, s := range slowest {
		sent(Kernel{
			k.workload, k.name, k.uuid, hex.EncodeToString(s.TraceId), hex.EncodeToString(s.SpanId),
			time.Unix(0, s.end()), time.Duration(s.end() - s.start()),
		})
	}
}
