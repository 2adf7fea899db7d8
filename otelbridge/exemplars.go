package otelbridge

import (
	"encoding/hex"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
)

// reportExemplars tells Options.Sent of the slowest span of each kernel, among spans that the collector took.
func (b *Bridge) reportExemplars(spans []outgoing) {
	if b.options.Sent == nil {
		return
	}

	type kernel struct {
		origin *origin
		name   string
	}
	slowest := map[kernel]outgoing{}
	for _, s := range spans {
		if !s.isKernel {
			continue
		}
		k := kernel{origin: s.origin, name: s.Name}
		if other, seen := slowest[k]; !seen || s.duration() > other.duration() {
			slowest[k] = s
		}
	}

	for _, s := range slowest {
		b.options.Sent(exporter.Exemplar{
			Workload: s.origin.workload,
			Kernel:   s.Name,
			UUID:     s.origin.uuid,
			TraceID:  hex.EncodeToString(s.TraceId),
			SpanID:   hex.EncodeToString(s.SpanId),
			End:      time.Unix(0, int64(s.EndTimeUnixNano)),
			Duration: time.Duration(s.duration()),
		})
	}
}
