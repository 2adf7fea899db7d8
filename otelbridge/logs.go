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
	oteltrace "go.opentelemetry.io/otel/trace"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
)

var severities = [...]log.Severity{
	gpulog.Debug: log.SeverityDebug,
	gpulog.Info:  log.SeverityInfo,
	gpulog.Warn:  log.SeverityWarn,
	gpulog.Error: log.SeverityError,
}

func newRecord(at time.Time, level gpulog.Level, message string) log.Record {
	var r log.Record
	r.SetTimestamp(at)
	r.SetSeverity(severities[level])
	r.SetSeverityText(severities[level].String())
	r.SetBody(attribute.StringValue(message))
	return r
}

// emitLine queues a line as a log record, linked to its span if that is in a trace.
func (p *process) emitLine(l *line) {
	ctx := context.Background()
	at := l.Time
	if s := l.span; s != nil && s.trace != nil {
		ctx = oteltrace.ContextWithSpanContext(ctx, s.context())
		// It was written during the launch, whatever the clocks say.
		at = time.Unix(0, min(max(at.UnixNano(), s.start), s.end))
	}

	r := newRecord(at, l.Severity, l.Message)
	addLineAttributes(&r, &l.Line)

	o := p.origin(p.deviceOf(l))
	if o.logger == nil {
		o.logger = newLogger(o.resource, p.putLine)
	}
	o.logger.Emit(ctx, r)
}

func (p *process) deviceOf(l *line) int {
	if l.Origin.OnHost() {
		return noDevice
	}
	return int(uint8(p.source.Contexts[l.Origin.Segment].Int("device")))
}

func addLineAttributes(r *log.Record, l *lines.Line) {
	for _, name := range slices.Sorted(maps.Keys(l.Fields)) {
		r.AddAttributes(fieldAttribute(name, l.Fields[name]))
	}
	if l.File != "" {
		r.AddAttributes(
			attribute.String("code.file.path", l.File),
			attribute.Int("code.line.number", int(l.Line)))
	}
	if l.Block != nil {
		r.AddAttributes(
			attribute.String("gpu.block", lines.Triple(*l.Block)),
			attribute.String("gpu.thread", lines.Triple(*l.Thread)))
	}
}

func fieldAttribute(name string, value any) attribute.KeyValue {
	switch v := value.(type) {
	case int64:
		return attribute.Int64(name, v)
	case float64:
		return attribute.Float64(name, v)
	case bool:
		return attribute.Bool(name, v)
	default:
		s, _ := v.(string)
		return attribute.String(name, s)
	}
}

// newLogger returns a logger for a resource. The SDK needs a provider for each, but they are cheap, and all share the
// one queue.
func newLogger(r *resource.Resource, put func(sdklog.Record)) log.Logger {
	provider := sdklog.NewLoggerProvider(sdklog.WithResource(r), sdklog.WithProcessor(queueProcessor{put: put}))
	return provider.Logger(scopeName)
}

func (b *Bridge) putLine(r sdklog.Record) { b.logs.Put(r) }

// queueProcessor is like the SDK's batching processor, except that its queue counts what it loses.
type queueProcessor struct{ put func(sdklog.Record) }

func (q queueProcessor) OnEmit(_ context.Context, r *sdklog.Record) error {
	q.put(r.Clone())
	return nil
}

func (queueProcessor) Enabled(context.Context, sdklog.EnabledParameters) bool { return true }
func (queueProcessor) Shutdown(context.Context) error                         { return nil }
func (queueProcessor) ForceFlush(context.Context) error                       { return nil }
