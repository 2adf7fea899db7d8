package otelbridge

import (
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/log"
	"go.opentelemetry.io/otel/sdk/resource"
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	resourcepb "go.opentelemetry.io/proto/otlp/resource/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const scope = "github.com/gpuexporter/gpu-exporter/otelbridge"

func str(key, v string) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_StringValue{StringValue: text.Printable(v)}}}
}

func integer[T int64 | uint16 | uint32 | uint64](key string, v T) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_IntValue{IntValue: int64(v)}}}
}

func float(key string, v float64) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_DoubleValue{DoubleValue: v}}}
}

func boolean(key string, v bool) *commonpb.KeyValue {
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: &commonpb.AnyValue_BoolValue{BoolValue: v}}}
}

// encoded is attributes in protobuf's wire form. Encoding them is most of a span's cost, and
// launches of one kernel mostly share them.
type encoded []byte

func encode(attributes []*commonpb.KeyValue) encoded {
	wire, _ := proto.Marshal(&tracepb.Span{Attributes: attributes}) // fails only on broken UTF-8, which str rules out
	return wire
}

// addTo relies on protobuf writing a message's unknown fields as they are, after the others.
func (e encoded) addTo(s *span) { s.ProtoReflect().SetUnknown([]byte(e)) }

// origin is the resource of a process, or of one of its devices.
type origin struct {
	workload, uuid string
	resource       *resource.Resource
	proto          *resourcepb.Resource
	logger         log.Logger
}

func (p *process) origin(device int) *origin {
	if o := p.origins[device]; o != nil {
		return o
	}
	facts := p.source.Facts
	o := &origin{workload: text.Label(p.source.Workload()), proto: &resourcepb.Resource{}}
	var own []attribute.KeyValue
	add := func(key, value string) {
		if value != "" {
			own = append(own, attribute.String(key, text.Label(value)))
		}
	}
	add("host.name", facts["host"])
	own = append(own, p.resource.Attributes()...) // the operator's word on the host is better
	add("service.name", o.workload)
	add("service.instance.id", facts["session"])
	add("gpu.rank", p.source.Rank())
	add("gpu.job.id", p.source.Job())
	if pid := facts.Int("pid"); pid != 0 {
		own = append(own, attribute.Int("process.pid", pid))
	}
	if device >= 0 {
		o.uuid = analysis.DeviceLabel(p.source, uint8(device))
		add("hw.type", "gpu")
		add("hw.id", p.source.UUID(uint8(device)))
		add("hw.model", p.source.Devices[uint8(device)]["name"])
	}
	o.resource = resource.NewSchemaless(own...)
	for _, kv := range o.resource.Attributes() {
		if key := text.Label(string(kv.Key)); kv.Value.Type() == attribute.INT64 {
			o.proto.Attributes = append(o.proto.Attributes, integer(key, kv.Value.AsInt64()))
		} else {
			o.proto.Attributes = append(o.proto.Attributes, str(key, kv.Value.AsString()))
		}
	}
	p.origins[device] = o
	return o
}
