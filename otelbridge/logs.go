package otelbridge

import (
	"context"
	"maps"
	"slices"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	"go.opentelemetry.io/otel/sdk/resource"
	"go.opentelemetry.io/otel/trace"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

var severities = [...]log.Severity{log.SeverityDebug, log.SeverityInfo, log.SeverityWarn, log.SeverityError}

func record(at time.Time, level gpulog.Level, message string) (r log.Record) {
	r.SetTimestamp(at)
	r.SetSeverity(severities[level])
	r.SetSeverityText(severities[level].String())
	r.SetBody(attribute.StringValue(message))
	return r
}

func (p *process) emit(l *line) {
	at, ctx, device := l.Time, context.Background(), -1
	if s := l.span; s != nil && s.family != nil {
		ctx = trace.ContextWithSpanContext(ctx, trace.NewSpanContext(trace.SpanContextConfig{TraceID: s.family.id, SpanID: s.id, TraceFlags: trace.FlagsSampled}))
		at = time.Unix(0, min(max(at.UnixNano(), s.start()), s.end())) // it was written during the launch, whatever the clocks say
	}
	r := record(at, l.Severity, l.Message)
	for _, name := range slices.Sorted(maps.Keys(l.Fields)) {
		r.AddAttributes(field(name, l.Fields[name]))
	}
	if l.File != "" {
		r.AddAttributes(attribute.String("code.file.path", l.File), attribute.Int("code.line.number", int(l.Line.Line)))
	}
	if l.Block != nil {
		device = int(uint8(p.source.Contexts[l.Origin.Segment].Int("device")))
		r.AddAttributes(attribute.String("gpu.block", lines.Triple(*l.Block)), attribute.String("gpu.thread", lines.Triple(*l.Thread)))
	}
	o := p.origin(device)
	if o.logger == nil {
		o.logger = p.logger(o.resource)
	}
	o.logger.Emit(ctx, r)
}

func field(name string, value any) attribute.KeyValue {
	switch v := value.(type) {
	case int64:
		return attribute.Int64(name, v)
	case float64:
		return attribute.Float64(name, v)
	case bool:
		return attribute.Bool(name, v)
	}
	s, _ := value.(string)
	return attribute.String(name, s)
}

// Event sends an error of the exporter's own, such as a GPU's XID, from any goroutine.
func (b *Bridge) Event(message string, attributes ...attribute.KeyValue) {
	if b.logs != nil {
		r := record(time.Now(), gpulog.Error, message)
		r.AddAttributes(attributes...)
		b.logger(b.ownResource()).Emit(context.Background(), r)
	}
}

// logger returns a logger for a resource. Providers are cheap, and all share the one queue.
func (b *Bridge) logger(r *resource.Resource) log.Logger {
	return sdklog.NewLoggerProvider(sdklog.WithResource(r), sdklog.WithProcessor(enqueue{b.logs})).Logger(scope)
}

// enqueue is a processor like the SDK's batching one, except that it counts what it loses.
type enqueue struct{ queue *budget.Queue[sdklog.Record] }

func (e enqueue) OnEmit(_ context.Context, r *sdklog.Record) error {
	e.queue.Put(r.Clone())
	return nil
}

func (enqueue) Enabled(context.Context, sdklog.EnabledParameters) bool { return true }
func (enqueue) Shutdown(context.Context) error                         { return nil }
func (enqueue) ForceFlush(context.Context) error                       { return nil }
