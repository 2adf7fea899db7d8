package otelbridge

import (
	"unsafe"

	"go.opentelemetry.io/otel/attribute"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/lineage"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
)

// These are about what things take in memory, besides their text. Each takes less in a request.
const (
	spanBytes      = 480 // with its OTLP part
	doneSpanBytes  = 240 // with its trace, and its entry in a map
	traceBytes     = 64  // with its entry in a map
	attributeBytes = 168
	eventBytes     = 112
	originBytes    = 3 << 10
	recordBytes    = 2 * int(unsafe.Sizeof(sdklog.Record{})) // as a queue's list has spare places
)

// size returns the memory that a span holds until it is done.
func (s *span) size() int {
	bytes := spanBytes + len(s.Name) + len(s.ProtoReflect().GetUnknown()) + len(s.GetStatus().GetMessage())
	bytes += attributesSize(s.Attributes)
	for _, event := range s.Events {
		bytes += eventBytes + len(event.Name) + attributesSize(event.Attributes)
	}
	return bytes
}

func attributesSize(all attributes) (bytes int) {
	for _, kv := range all {
		bytes += attributeSize(kv)
	}
	return bytes
}

func attributeSize(kv *commonpb.KeyValue) int {
	return attributeBytes + len(kv.Key) + quota.TextBytes(kv.Value.GetStringValue())
}

func recordSize(r sdklog.Record) int {
	bytes := recordBytes + quota.TextBytes(r.Body().AsString())
	r.WalkAttributes(func(kv attribute.KeyValue) bool {
		bytes += attributeBytes + len(kv.Key) + len(kv.Value.AsString())
		return true
	})
	return bytes
}

// count brings the process's account up to date with a span that is new or has changed.
func (p *process) count(s *span) {
	size := s.size()
	p.waiting.Force(size - s.bytes)
	s.bytes = size
}

// letGo makes a span done.
func (p *process) letGo(s *span) {
	p.waiting.Give(s.bytes)
	s.Span = nil
	s.graph = nil
}

// roomToWait returns how many more bytes of spans and lines may wait in the process.
func (p *process) roomToWait() int { return p.waiting.Share() - p.waiting.Bytes() }

// keepsAllSpans reports whether there is no budget, so that spans may not be left out for want of memory either.
func (b *Bridge) keepsAllSpans() bool { return b.options.SpansPerSecond < 0 }

// parentSpans returns a map of spans that later ones may need as their parents.
func parentSpans[K comparable](early func(*span)) recent.Map[K, *span] {
	return recent.Map[K, *span]{Use: quota.Lineage, Bytes: recent.Each[*span](doneSpanBytes), Early: early}
}

// shedParent counts a span that is forgotten while children may still come.
func (p *process) shedParent(s *span) {
	if p.since(s.chosenAt) < lineage.NeededFor {
		quota.Shed(quota.Lineage, 1)
	}
}

// close gives back the memory, after the process's last batch.
func (p *process) close() {
	p.descriptions.Close()
	p.graphSpans.Close()
	p.regionSpans.Close()
	p.callerTraces.Close()
	p.stepSpans.Close()
	p.baselines.account.Close()
	p.originsHeld.Close()
	p.waiting.Close()
}
