package otelbridge

import (
	"context"
	"errors"
	"os"

	prombridge "go.opentelemetry.io/contrib/bridges/prometheus"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gpuexporter/gpu-exporter/internal/otlpenv"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

const (
	// A queue holds so many seconds of its budget, and at least the minimum below.
	queuedSeconds  = 16
	minQueuedSpans = 4 * maxTraceSpans
	minQueuedLines = 2048

	spansPerRequest = 512
	linesPerRequest = 256
	// A point has at most five labels and some hundreds of buckets, which is under 6 KiB.
	pointsPerRequest = 512

	// A Collector takes requests of 4 MiB by default. The queue keeps the items of one to budget.MaxBatchBytes, and this
	// is for their resources.
	resourceBytesPerRequest = 2 << 20
	// maxResourceBytes holds what a resource has besides OTEL_RESOURCE_ATTRIBUTES: seven labels, and its scope.
	maxResourceBytes = 4000
)

// perRequest lowers a number of items so far that each may have a resource of its own.
func (b *Bridge) perRequest(items int) int {
	each := maxResourceBytes + proto.Size(resourceProto(b.envResource))
	return min(items, max(1, resourceBytesPerRequest/each))
}

func (b *Bridge) startSpans(ctx context.Context) error {
	client, err := b.spanClient()
	if client == nil {
		return err
	}
	if err := client.Start(ctx); err != nil {
		return err
	}

	b.spans = budget.NewQueue(budget.QueueOptions[outgoing]{
		Signal: budget.Spans,
		Ledger: b.ledger,
		Size:   max(minQueuedSpans, queuedSeconds*int(b.options.SpansPerSecond)),
		Batch:  b.perRequest(spansPerRequest),
		Wait:   b.keepsAllSpans(),
		Bytes:  func(s outgoing) int { return s.bytes },
		Send: func(ctx context.Context, spans []outgoing) (int, error) {
			err := client.UploadTraces(ctx, byOrigin(spans))
			if err == nil {
				b.reportExemplars(spans)
			}
			return b.outcome(otlpenv.Traces, err)
		},
	})
	b.closers = append(b.closers, func(ctx context.Context) error {
		return errors.Join(b.spans.Close(ctx), client.Stop(ctx))
	})
	return nil
}

// spanClient returns nil if spans are not to be sent.
func (b *Bridge) spanClient() (otlptrace.Client, error) {
	if b.options.Spans != nil {
		return b.options.Spans, nil
	}

	to, err := otlpenv.Lookup(otlpenv.Traces)
	switch {
	case to.URL == nil:
		return nil, err
	case to.GRPC:
		return otlptracegrpc.NewClient(), nil
	default:
		return otlptracehttp.NewClient(), nil
	}
}

// byOrigin puts spans under their resources, as a request has them.
func byOrigin(spans []outgoing) []*tracepb.ResourceSpans {
	var request []*tracepb.ResourceSpans
	scopes := map[*origin]*tracepb.ScopeSpans{}
	for _, s := range spans {
		scope := scopes[s.origin]
		if scope == nil {
			scope = &tracepb.ScopeSpans{Scope: &commonpb.InstrumentationScope{Name: scopeName}}
			scopes[s.origin] = scope
			request = append(request, &tracepb.ResourceSpans{
				Resource:   s.origin.proto,
				ScopeSpans: []*tracepb.ScopeSpans{scope},
			})
		}
		scope.Spans = append(scope.Spans, s.Span)
	}
	return request
}

func (b *Bridge) startLogs(ctx context.Context) error {
	exporter, err := b.logExporter(ctx)
	if err != nil || exporter == nil {
		return err
	}

	b.logs = budget.NewQueue(budget.QueueOptions[sdklog.Record]{
		Signal: budget.Logs,
		Ledger: b.ledger,
		Size:   max(minQueuedLines, queuedSeconds*int(b.options.LinesPerSecond)),
		Batch:  b.perRequest(linesPerRequest),
		Wait:   b.options.LinesPerSecond < 0,
		Bytes:  recordSize,
		Send: func(ctx context.Context, records []sdklog.Record) (int, error) {
			return b.outcome(otlpenv.Logs, exporter.Export(ctx, records))
		},
	})
	b.closers = append(b.closers, func(ctx context.Context) error {
		return errors.Join(b.logs.Close(ctx), exporter.Shutdown(ctx))
	})
	return nil
}

// logExporter returns nil if logs are not to be sent.
func (b *Bridge) logExporter(ctx context.Context) (sdklog.Exporter, error) {
	if b.options.Logs != nil {
		return b.options.Logs, nil
	}

	to, err := otlpenv.Lookup(otlpenv.Logs)
	switch {
	case to.URL == nil:
		return nil, err
	case to.GRPC:
		return otlploggrpc.New(ctx)
	default:
		return otlploghttp.New(ctx)
	}
}

func (b *Bridge) startMetrics(ctx context.Context) error {
	exporter, err := b.metricExporter(ctx)
	if err != nil || exporter == nil {
		return err
	}

	host, _ := os.Hostname() // without one, the metrics are still of use
	producer := prombridge.NewMetricProducer(prombridge.WithGatherer(b.options.Gatherer))
	reader := sdkmetric.NewPeriodicReader(exporter,
		sdkmetric.WithProducer(producer), sdkmetric.WithMaxExportBatchSize(pointsPerRequest))
	provider := sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader), sdkmetric.WithResource(b.ownResource(host)))
	b.closers = append(b.closers, provider.Shutdown)
	return nil
}

// metricExporter returns nil if metrics are not to be sent.
func (b *Bridge) metricExporter(ctx context.Context) (sdkmetric.Exporter, error) {
	to, err := otlpenv.Lookup(otlpenv.Metrics)
	switch {
	case to.URL == nil || b.options.Gatherer == nil:
		return nil, err
	case to.GRPC:
		return otlpmetricgrpc.New(ctx)
	default:
		return otlpmetrichttp.New(ctx)
	}
}
