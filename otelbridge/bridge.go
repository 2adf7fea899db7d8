// Package otelbridge turns batches of records into OpenTelemetry spans and logs, and sends them
// over OTLP as the standard OTEL_* variables say.
package otelbridge

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

// Options configure a [Bridge].
type Options struct {
	// SpansPerSecond and LinesPerSecond are the budgets: 500 and 100 by default. A negative one
	// keeps everything, and makes Consume wait for the collector.
	SpansPerSecond, LinesPerSecond float64
	// Gatherer is what OTEL_METRICS_EXPORTER=otlp sends.
	Gatherer prometheus.Gatherer
	// Sent is told of kernel spans that the collector took, from another goroutine.
	Sent func(Kernel)
	// Ledger counts what was sent and what was not. It may be nil.
	Ledger *Ledger
	// Log gets bad settings and failures to send. It may be nil.
	Log *slog.Logger
	// Spans and Logs, if set, take the place of the exporters that the environment describes.
	Spans otlptrace.Client
	Logs  sdklog.Exporter
}

// Ledger is a prometheus.Collector of what became of spans and log lines. Its zero value is ready.
type Ledger = budget.Ledger

// Kernel identifies a kernel's span.
type Kernel struct {
	Workload, Kernel, UUID string // as in the metrics' labels
	TraceID, SpanID        string // in hex
	End                    time.Time
	Duration               time.Duration
}

// Bridge is a gpulog.Sink. With no endpoint it does nothing.
type Bridge struct {
	options   Options
	resource  *resource.Resource
	spans     *budget.Queue[*span] // nil when off
	logs      *budget.Queue[sdklog.Record]
	bucket    *budget.Bucket
	picker    *lines.Picker
	processes map[*gpulog.Process]*process
	closers   []func(context.Context) error
	complain  func(signal string, err error)
}

// New returns a bridge. A signal whose settings are bad is reported and left off.
func New(ctx context.Context, o Options) *Bridge {
	o.SpansPerSecond, o.LinesPerSecond = cmp.Or(o.SpansPerSecond, 500), cmp.Or(o.LinesPerSecond, 100)
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	b := &Bridge{
		options: o, bucket: budget.New(o.SpansPerSecond), picker: lines.NewPicker(o.LinesPerSecond, o.Ledger),
		processes: map[*gpulog.Process]*process{}, complain: complainer(o.Log),
	}
	var err error
	if b.resource, err = resource.New(ctx, resource.WithFromEnv()); err != nil {
		o.Log.Warn("Ignoring part of OTEL_RESOURCE_ATTRIBUTES", "cause", err)
	}
	for signal, start := range map[string]func(context.Context) error{"traces": b.startSpans, "logs": b.startLogs, "metrics": b.startMetrics} {
		if err := start(ctx); err != nil {
			o.Log.Error("Not sending "+signal+" over OTLP", "cause", err)
		}
	}
	return b
}

// SendsLogs reports whether log lines have somewhere to go.
func (b *Bridge) SendsLogs() bool { return b.logs != nil }

// Consume implements gpulog.Sink.
func (b *Bridge) Consume(batch *gpulog.Batch) {
	if b.spans == nil && b.logs == nil {
		return
	}
	p := b.processes[batch.Process]
	if p == nil {
		p = b.newProcess(batch.Process)
		b.processes[batch.Process] = p
	}
	if p.consume(batch); batch.Exit != gpulog.Running {
		delete(b.processes, batch.Process)
	}
}

// Close sends what is left, until ctx ends. Consume must not be running.
func (b *Bridge) Close(ctx context.Context) error {
	for source := range b.processes {
		b.Consume(&gpulog.Batch{Process: source, Status: gpulog.Status{Exit: gpulog.Detached}})
	}
	errs := make(chan error)
	for _, closer := range b.closers { // side by side, so that one slow signal does not use up the time
		go func() { errs <- closer(ctx) }()
	}
	var all error
	for range b.closers {
		all = errors.Join(all, <-errs)
	}
	return all
}
