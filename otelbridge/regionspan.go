package otelbridge

import (
	"slices"

	oteltrace "go.opentelemetry.io/otel/trace"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// newRegionSpan makes a region's span, which its children can then find.
func (p *process) newRegionSpan(r *gpulog.Region) *span {
	s := p.newSpan(text.Label(p.source.Name(r.Name)), p.ids.derive(regionID, r.ID), r.Start, r.End, noDevice)
	s.isRegion = true
	s.ownRegion = r.ID
	s.parentRegion = r.Parent

	caller := oteltrace.NewSpanContext(oteltrace.SpanContextConfig{TraceID: r.Trace, SpanID: r.Span})
	if caller.IsValid() {
		s.caller = &caller
	}

	p.describeRegion(s, r)
	p.regionSpans.Put(r.ID, s)
	return s
}

// describeRegion fills in a region's readings. A span that was made while its region was open gets a second call.
func (p *process) describeRegion(s *span, r *gpulog.Region) {
	s.setTimes(r.Start, r.End)
	s.isOpen = r.Flags&gpulog.RegionOpen != 0
	if r.Flags&gpulog.HasStep != 0 {
		s.step = new(r.Step)
	}

	s.Attributes = regionAttributes(r)
	if !s.isOpen { // otherwise more may come
		p.addNotes(s)
	}
	s.addQueueEvents(r.Queued, r.Submitted)
	p.count(s)
}

// addNotes gives a span its region's own attributes. They get only half of the room, so that they go before spans do.
func (p *process) addNotes(s *span) {
	notes, shed := p.found.Regions.Notes(s.ownRegion)
	room := p.waiting.Share()/2 - p.waiting.Bytes()
	for _, note := range notes {
		kv := stringAttribute(text.Label(note.Key), note.Value)
		if size := attributeSize(kv); size <= room || p.keepsAllSpans() {
			room -= size
			s.setAttribute(kv)
		} else {
			shed++
		}
	}
	s.DroppedAttributesCount = uint32(shed)
	quota.Shed(quota.Attributes, shed)
}

func regionAttributes(r *gpulog.Region) attributes {
	all := attributes{stringAttribute("gpu.kind", "region"), intAttribute("thread.id", r.Thread)}
	if r.Flags&gpulog.HasStep != 0 {
		all = append(all, intAttribute("gpu.step", r.Step))
	}
	if r.Flags&gpulog.HasDeviceTime != 0 {
		all = append(all, floatAttribute("gpu.region.device_seconds", float64(r.DeviceTime)/1e9))
	}
	for i, domain := range gpulog.EnergyDomains {
		if r.Flags&(gpulog.HasEnergy<<i) != 0 {
			all = append(all, floatAttribute("gpu.region."+domain+"_joules", r.Energy[i]))
		}
	}
	return all
}

// setAttribute replaces any attribute with the same key, since OTLP allows each key once.
func (s *span) setAttribute(kv *commonpb.KeyValue) {
	s.Attributes = slices.DeleteFunc(s.Attributes, func(old *commonpb.KeyValue) bool { return old.Key == kv.Key })
	s.Attributes = append(s.Attributes, kv)
}
