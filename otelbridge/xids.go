package otelbridge

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// emitXIDs queues a monitor's XIDs as errors of the exporter that saw them. They take nothing from the budget.
func (b *Bridge) emitXIDs(batch *gpulog.Batch) {
	if b.logs == nil || len(batch.XIDs) == 0 {
		return
	}

	monitor := batch.Process
	logger := b.newLogger(b.ownResource(text.Printable(monitor.Facts["host"])))
	for _, xid := range batch.XIDs {
		r := newRecord(time.Unix(0, xid.Time), gpulog.Error, text.Printable(xid.Message(monitor)))
		r.AddAttributes(
			attribute.String("hw.id", text.Printable(monitor.UUID(xid.Device))),
			attribute.Int64("gpu.xid", int64(xid.Code)))
		if xid.Count > 1 { // a recording past its cap sums repeats
			r.AddAttributes(attribute.Int64("gpu.xid.count", int64(xid.Count)))
		}
		logger.Emit(context.Background(), r)
	}
}
