package otelbridge

import (
	"context"
	"os"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/otlpenv"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

// Ledger is an old name.
type Ledger = budget.Ledger // MOVED: use budget.Ledger and Options.Registerer

// Kernel is an old name.
type Kernel = exporter.Exemplar // MOVED: use exporter.Exemplar

// Configured is an old name.
var Configured = otlpenv.Lookup // MOVED: use otlpenv.Lookup

// Event sends an error of the exporter's own. MOVED: use gpulog.Batch.XIDs
func (b *Bridge) Event(message string, attributes ...attribute.KeyValue) {
	if b.logs != nil {
		r := newRecord(time.Now(), gpulog.Error, message)
		r.AddAttributes(attributes...)
		host, _ := os.Hostname()
		b.newLogger(b.ownResource(host)).Emit(context.Background(), r)
	}
}
