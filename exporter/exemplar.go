package exporter

import (
	"time"

	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// Exemplar is a kernel's span that a collector has taken.
type Exemplar struct {
	Workload, Kernel, UUID string // as in the labels
	TraceID, SpanID        string // in hex
	End                    time.Time
	Duration               time.Duration
}

// Link attaches an exemplar to a kernel's series, if it has any. It suits otelbridge.Options.Sent.
func (e *Exporter) Link(x Exemplar) {
	e.mu.Lock()
	defer e.mu.Unlock()

	r := e.tables[catalog.Kernels].rows[rowKey(e.kernelLabels(x.Workload, x.UUID, x.Kernel))]
	if r == nil {
		return
	}
	r.exemplar = &dto.Exemplar{
		Label: []*dto.LabelPair{
			{Name: new("span_id"), Value: &x.SpanID},
			{Name: new("trace_id"), Value: &x.TraceID},
		},
		Value:     new(x.Duration.Seconds()),
		Timestamp: timestamppb.New(x.End),
	}
}
