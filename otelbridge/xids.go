package otelbridge

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// processAttributes name the facts of the process that an XID came from. The record's resource is the exporter.
var processAttributes = []struct{ fact, key string }{
	{fact: "workload", key: "gpu.xid.workload"},
	{fact: "rank", key: "gpu.xid.rank"},
	{fact: "name", key: "gpu.xid.process.name"},
	{fact: "namespace", key: "gpu.xid.namespace"},
	{fact: "pod", key: "gpu.xid.pod"},
	{fact: "hpc_job", key: "gpu.xid.job.id"},
}

// emitXIDs queues a monitor's XIDs as lines of the exporter that saw them. They take nothing from the budget.
func (b *Bridge) emitXIDs(batch *gpulog.Batch) {
	if b.logs == nil || len(batch.XIDs) == 0 {
		return
	}

	monitor := batch.Process
	logger := newLogger(b.ownResource(text.Printable(monitor.Facts["host"])), b.putLine)
	for _, xid := range batch.XIDs {
		blame := xid.Blame(monitor)
		r := newRecord(time.Unix(0, xid.Time), blame.Source.Level(), text.Printable(xid.Message(monitor)))
		r.AddAttributes(
			attribute.String("hw.id", text.Printable(monitor.UUID(xid.Device))),
			attribute.Int64("gpu.xid", int64(xid.Code)))
		if xid.Count > 1 { // a recording past its cap sums repeats
			r.AddAttributes(attribute.Int64("gpu.xid.count", int64(xid.Count)))
		}
		r.AddAttributes(blameAttributes(blame)...)
		logger.Emit(context.Background(), r)
	}
}

func blameAttributes(blame gpulog.Blame) []attribute.KeyValue {
	var all []attribute.KeyValue
	addIfSet := func(key, value string) {
		if value != "" {
			all = append(all, attribute.String(key, text.Printable(value)))
		}
	}

	addIfSet("gpu.xid.source", blame.Source.String())
	addIfSet("gpu.xid.evidence", blame.Evidence.String())
	addIfSet("gpu.xid.users", blame.Users)
	for _, a := range processAttributes {
		addIfSet(a.key, blame.Process[a.fact])
	}
	if pid := blame.Process.Int("pid"); pid != 0 {
		all = append(all, attribute.Int("gpu.xid.process.pid", pid))
	}
	return all
}
