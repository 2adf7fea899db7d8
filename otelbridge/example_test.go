package otelbridge_test

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
)

// printer stands in for a collector. Without it, the bridge sends to OTEL_EXPORTER_OTLP_ENDPOINT.
type printer struct{}

func (printer) Start(context.Context) error { return nil }
func (printer) Stop(context.Context) error  { return nil }

func (printer) UploadTraces(_ context.Context, resources []*tracepb.ResourceSpans) error {
	for _, resource := range resources {
		for _, span := range resource.ScopeSpans[0].Spans {
			fmt.Println(span.Name, time.Duration(span.EndTimeUnixNano-span.StartTimeUnixNano))
		}
	}
	return nil
}

func Example() {
	ctx := context.Background()
	metrics := exporter.New(exporter.Options{})
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics)

	bridge := otelbridge.New(ctx, otelbridge.Options{
		Registerer: registry,     // counts what was sent, and what was not
		Sent:       metrics.Link, // gives the kernel metrics their exemplars
		Spans:      printer{},
	})

	// A real program hands these sinks to gpulog.Folder.Run.
	sinks := gpulog.Sinks{metrics, bridge}
	p := gpulog.NewProcess(gpulog.Facts{"program": "solver"})
	sinks.Consume(&gpulog.Batch{
		Process: p,
		Regions: []gpulog.Region{{ID: 1, Name: p.Intern("solve"), End: 80e6, Count: 1, Flags: gpulog.HasHostTime}},
		Work:    []gpulog.Work{{Region: 1, Name: p.Intern("_Z4stepPf"), End: 2e6, Count: 1}},
	})

	if err := bridge.Close(ctx); err != nil {
		fmt.Println(err)
	}
	// Output:
	// solve 80ms
	// step(float*) 2ms
}
