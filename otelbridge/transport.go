package otelbridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	bridge "go.opentelemetry.io/contrib/bridges/prometheus"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploggrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlplog/otlploghttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetricgrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlpmetric/otlpmetrichttp"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	sdklog "go.opentelemetry.io/otel/sdk/log"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/resource"
	"golang.org/x/time/rate"

	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
)

// Destination is where the environment sends one signal.
type Destination struct {
	URL  *url.URL // nil when the signal is off
	GRPC bool
}

// Configured reads the OTEL_* variables for "traces", "logs" or "metrics".
func Configured(signal string) (Destination, error) {
	signal = strings.ToUpper(signal)
	setting := func(name string) (variable, value string) {
		if variable = "OTEL_EXPORTER_OTLP_" + signal + "_" + name; os.Getenv(variable) == "" {
			variable = "OTEL_EXPORTER_OTLP_" + name
		}
		return variable, strings.TrimSpace(os.Getenv(variable))
	}
	choice := "OTEL_" + signal + "_EXPORTER"
	exporter := strings.ToLower(strings.TrimSpace(os.Getenv(choice)))
	variable, endpoint := setting("ENDPOINT")
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "console":
		return Destination{}, nil
	case signal == "METRICS" && (exporter == "" || exporter == "prometheus"), exporter == "" && endpoint == "":
		return Destination{}, nil
	case exporter != "" && !strings.Contains(","+strings.ReplaceAll(exporter, " ", "")+",", ",otlp,"):
		return Destination{}, fmt.Errorf("%s is %q: use otlp or none", choice, exporter)
	case endpoint == "":
		return Destination{}, fmt.Errorf("%s asks for otlp, but %s is not set", choice, variable)
	}
	// The exporters would take a bad endpoint for none, and send to localhost.
	u, err := url.Parse(endpoint)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return Destination{}, fmt.Errorf("%s is not a URL such as http://collector:4318", variable)
	}
	variable, protocol := setting("PROTOCOL")
	if protocol = cmp.Or(strings.ToLower(protocol), "http/protobuf"); protocol != "grpc" && protocol != "http/protobuf" {
		return Destination{}, fmt.Errorf("%s is %q: use grpc or http/protobuf", variable, protocol)
	}
	return Destination{u, protocol == "grpc"}, nil
}

func (b *Bridge) startSpans(ctx context.Context) error {
	client := b.options.Spans
	if client == nil {
		to, err := Configured("traces")
		if to.URL == nil {
			return err
		}
		if client = otlptracehttp.NewClient(); to.GRPC {
			client = otlptracegrpc.NewClient()
		}
	}
	if err := client.Start(ctx); err != nil {
		return err
	}
	b.spans = budget.NewQueue(budget.QueueOptions[*span]{
		Signal: budget.Spans, Ledger: b.options.Ledger, Wait: b.options.SpansPerSecond < 0,
		Size: max(4*maxTraceSpans, 16*int(b.options.SpansPerSecond)), Batch: 512, // within gRPC's 4 MiB, with long names
		Send: func(ctx context.Context, spans []*span) (int, error) {
			err := client.UploadTraces(ctx, byResource(spans))
			if err == nil && b.options.Sent != nil {
				announce(spans, b.options.Sent)
			}
			return b.outcome("traces", err)
		},
	})
	b.closers = append(b.closers, func(ctx context.Context) error { return errors.Join(b.spans.Close(ctx), client.Stop(ctx)) })
	return nil
}

func (b *Bridge) startLogs(ctx context.Context) error {
	exporter := b.options.Logs
	if exporter == nil {
		to, err := Configured("logs")
		switch {
		case to.URL == nil:
			return err
		case to.GRPC:
			exporter, err = otlploggrpc.New(ctx)
		default:
			exporter, err = otlploghttp.New(ctx)
		}
		if err != nil {
			return err
		}
	}
	b.logs = budget.NewQueue(budget.QueueOptions[sdklog.Record]{
		Signal: budget.Logs, Ledger: b.options.Ledger, Wait: b.options.LinesPerSecond < 0,
		Size: max(2048, 16*int(b.options.LinesPerSecond)), Batch: 256,
		Send: func(ctx context.Context, records []sdklog.Record) (int, error) {
			return b.outcome("logs", exporter.Export(ctx, records))
		},
	})
	b.closers = append(b.closers, func(ctx context.Context) error { return errors.Join(b.logs.Close(ctx), exporter.Shutdown(ctx)) })
	return nil
}

func (b *Bridge) startMetrics(ctx context.Context) error {
	var exporter sdkmetric.Exporter
	to, err := Configured("metrics")
	switch {
	case to.URL == nil || b.options.Gatherer == nil:
		return err
	case to.GRPC:
		exporter, err = otlpmetricgrpc.New(ctx)
	default:
		exporter, err = otlpmetrichttp.New(ctx)
	}
	if err != nil {
		return err
	}
	reader := sdkmetric.NewPeriodicReader(exporter, sdkmetric.WithProducer(bridge.NewMetricProducer(bridge.WithGatherer(b.options.Gatherer))))
	provider := sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader), sdkmetric.WithResource(b.ownResource()))
	b.closers = append(b.closers, provider.Shutdown)
	return nil
}

// ownResource describes the exporter itself. Its host tells the metrics of one instance from another's.
func (b *Bridge) ownResource() *resource.Resource {
	host, _ := os.Hostname()
	return resource.NewSchemaless(append([]attribute.KeyValue{
		attribute.String("service.name", "gpu-exporter"), attribute.String("service.instance.id", host), attribute.String("host.name", host),
	}, b.resource.Attributes()...)...)
}

// The exporters' type for a partial success is not public, so its text has to do.
var partialSuccess = regexp.MustCompile(`(?s)OTLP partial success: .*\((\d+) [a-z ]+ rejected\)`)

func (b *Bridge) outcome(signal string, err error) (rejected int, _ error) {
	if err == nil {
		return 0, nil
	}
	b.complain(signal, err)
	if m := partialSuccess.FindStringSubmatch(err.Error()); m != nil {
		return strconv.Atoi(m[1])
	}
	return 0, err
}

func complainer(log *slog.Logger) func(string, error) {
	sometimes := rate.Sometimes{First: 2, Interval: time.Minute}
	return func(signal string, err error) {
		sometimes.Do(func() { log.Warn("The collector did not take all "+signal, "cause", err) })
	}
}
