package otelbridge

import (
	"context"
	"log/slog"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"
	"go.opentelemetry.io/otel/sdk/resource"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"

	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// scopeName is the instrumentation scope of all spans and logs.
const scopeName = "github.com/gpuexporter/gpu-exporter/otelbridge"

// noDevice is the device of what belongs to a process as a whole.
const noDevice = lines.NoDevice

// origin is where spans and logs come from: a process, or one of its devices.
type origin struct {
	workload, uuid string // as in the metrics' labels

	resource *resource.Resource   // for logs
	proto    *resourcepb.Resource // the same, for spans
	logger   log.Logger           // nil until it has logged
	sentSpan bool
}

func readEnvResource(ctx context.Context, log *slog.Logger) *resource.Resource {
	r, err := resource.New(ctx, resource.WithFromEnv())
	if err != nil {
		log.Warn("Ignoring part of OTEL_RESOURCE_ATTRIBUTES", "cause", err)
	}
	return r
}

// ownResource describes an exporter itself. Its host tells the metrics and the XIDs of one instance from another's.
func (b *Bridge) ownResource(host string) *resource.Resource {
	defaults := []attribute.KeyValue{
		attribute.String("service.name", "gpu-exporter"),
		attribute.String("service.instance.id", host),
		attribute.String("host.name", host),
	}
	return resource.NewSchemaless(append(defaults, b.envResource.Attributes()...)...)
}

func (p *process) origin(device int) *origin {
	if o := p.origins[device]; o != nil {
		return o
	}

	o := &origin{workload: text.Label(p.source.Workload()), resource: p.newResource(device)}
	o.proto = resourceProto(o.resource)
	if device != noDevice {
		o.uuid = analysis.DeviceLabel(p.source, uint8(device))
	}
	p.origins[device] = o
	p.originsHeld.Force(originBytes)
	return o
}

func (p *process) newResource(device int) *resource.Resource {
	var all []attribute.KeyValue
	addIfSet := func(key, value string) {
		if value != "" {
			all = append(all, attribute.String(key, text.Label(value)))
		}
	}

	// Of two values for a key the later wins, so the environment overrides only the host's name.
	facts := p.source.Facts
	addIfSet("host.name", facts["host"])
	all = append(all, p.envResource.Attributes()...)

	addIfSet("service.name", p.source.Workload())
	addIfSet("service.instance.id", facts["session"])
	addIfSet("gpu.rank", p.source.Rank())
	addIfSet("gpu.job.id", p.source.Job())
	if p.isUndated {
		addIfSet("gpu.undated", "true")
	}
	if pid := facts.Int("pid"); pid != 0 {
		all = append(all, attribute.Int("process.pid", pid))
	}

	if device != noDevice {
		addIfSet("hw.type", "gpu")
		addIfSet("hw.id", p.source.UUID(uint8(device)))
		addIfSet("hw.model", p.source.Devices[uint8(device)]["name"])
	}
	return resource.NewSchemaless(all...)
}

// resourceProto converts a resource whose values are all integers or strings.
func resourceProto(r *resource.Resource) *resourcepb.Resource {
	var all attributes
	for _, kv := range r.Attributes() {
		key := text.Label(string(kv.Key))
		if kv.Value.Type() == attribute.INT64 {
			all = append(all, intAttribute(key, kv.Value.AsInt64()))
		} else {
			all = append(all, stringAttribute(key, kv.Value.AsString()))
		}
	}
	return &resourcepb.Resource{Attributes: all}
}
