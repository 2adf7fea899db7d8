// Package otelbridge turns batches of records into OpenTelemetry spans and logs, and sends them
// over OTLP as the standard OTEL_* variables say.
package otelbridge

import (
	"context"
	"errors"
	"time"

	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"
	"golang.org/x/time/rate"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/otlpenv"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

// output lets Bridge embed an analysis.Output without exporting the field.
type output = analysis.Output

// Bridge is a gpulog.Sink. With no endpoint it does nothing.
type Bridge struct {
	*output
	options     Options
	envResource *resource.Resource // from OTEL_RESOURCE_ATTRIBUTES
	ledger      *budget.Ledger
	complaints  rate.Sometimes

	// A queue is nil when its signal is off.
	spans   *budget.Queue[outgoing]
	logs    *budget.Queue[sdklog.Record]
	closers []func(context.Context) error

	// All processes share the budgets.
	spanBudget *budget.Bucket
	linePicker *lines.Picker
	processes  map[*gpulog.Process]*process
}

// New returns a bridge. A signal whose settings are bad is reported and left off.
func New(ctx context.Context, o Options) *Bridge {
	o = o.withDefaults()
	ledger := o.registerLedger()
	b := &Bridge{
		options:     o,
		envResource: readEnvResource(ctx, o.Log),
		ledger:      ledger,
		complaints:  rate.Sometimes{First: 2, Interval: time.Minute},
		spanBudget:  budget.New(o.SpansPerSecond),
		linePicker:  lines.NewPicker(o.LinesPerSecond, ledger),
		processes:   map[*gpulog.Process]*process{},
	}

	b.start(ctx, otlpenv.Traces, b.startSpans)
	b.start(ctx, otlpenv.Logs, b.startLogs)
	b.start(ctx, otlpenv.Metrics, b.startMetrics)
	b.output = analysis.NewOutput(analysis.Options{}, b.needs(), b.read)
	return b
}

func (b *Bridge) start(ctx context.Context, signal string, start func(context.Context) error) {
	if err := start(ctx); err != nil {
		b.options.Log.Error("Not sending "+signal+" over OTLP", "cause", err)
	}
}

// needs returns the analyses that the running signals read.
func (b *Bridge) needs() analysis.Needs {
	var needs analysis.Needs
	if b.spans != nil {
		needs |= analysis.NeedRegions | analysis.NeedMemory
	}
	if b.spans != nil && b.logs != nil {
		needs |= analysis.NeedLaunches
	}
	return needs
}

// SendsLogs reports whether log lines have somewhere to go.
func (b *Bridge) SendsLogs() bool { return b.logs != nil }

// Consume implements gpulog.Sink.
func (b *Bridge) Consume(batch *gpulog.Batch) { b.output.Consume(batch) }

// read turns an analysed batch into spans and logs.
func (b *Bridge) read(batch *gpulog.Batch, found *analysis.Findings) {
	if b.spans == nil && b.logs == nil {
		return
	}

	if batch.Process.IsMonitor() { // it is no workload, and has no spans
		b.emitXIDs(batch)
		return
	}

	p := b.processes[batch.Process]
	if p == nil {
		p = b.newProcess(batch.Process, found)
		b.processes[batch.Process] = p
	}

	p.reportIncidents(batch)
	b.addTo(p, batch)
}

func (b *Bridge) addTo(p *process, batch *gpulog.Batch) {
	p.add(batch)
	if batch.Exit != gpulog.Running {
		p.close()
		delete(b.processes, batch.Process)
	}
}

// Close sends what is left, until ctx ends. Consume must not be running.
func (b *Bridge) Close(ctx context.Context) error {
	for source, p := range b.processes {
		b.addTo(p, &gpulog.Batch{Process: source, Status: gpulog.Status{Exit: gpulog.Detached}})
	}
	analysis.Release(b.output)

	// The signals close side by side, so that a slow one does not use up the others' time.
	errs := make(chan error)
	for _, closer := range b.closers {
		go func() { errs <- closer(ctx) }()
	}
	var all error
	for range b.closers {
		all = errors.Join(all, <-errs)
	}
	return all
}
