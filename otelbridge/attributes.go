package otelbridge

import (
	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// attributes are those of a span, an event or a resource, in OTLP's own form.
type attributes = []*commonpb.KeyValue

// stringAttribute escapes control characters and broken UTF-8, since the text is the workload's.
func stringAttribute(key, v string) *commonpb.KeyValue {
	return printableAttribute(key, text.Printable(v))
}

// printableAttribute takes text whose lines are printable already, and keeps their ends.
func printableAttribute(key, v string) *commonpb.KeyValue {
	value := &commonpb.AnyValue_StringValue{StringValue: v}
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: value}}
}

func intAttribute[T int64 | uint16 | uint32 | uint64](key string, v T) *commonpb.KeyValue {
	value := &commonpb.AnyValue_IntValue{IntValue: int64(v)}
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: value}}
}

func floatAttribute(key string, v float64) *commonpb.KeyValue {
	value := &commonpb.AnyValue_DoubleValue{DoubleValue: v}
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: value}}
}

func boolAttribute(key string, v bool) *commonpb.KeyValue {
	value := &commonpb.AnyValue_BoolValue{BoolValue: v}
	return &commonpb.KeyValue{Key: key, Value: &commonpb.AnyValue{Value: value}}
}

func prefixed(prefix string, fields []lines.Field) []lines.Field {
	named := make([]lines.Field, len(fields))
	for i, field := range fields {
		named[i] = lines.Field{Key: prefix + field.Key, Value: field.Value}
	}
	return named
}

func (s *span) addFields(fields []lines.Field) {
	for _, field := range fields {
		switch value := field.Value.(type) {
		case int64:
			s.Attributes = append(s.Attributes, intAttribute(field.Key, value))
		case string:
			s.Attributes = append(s.Attributes, stringAttribute(field.Key, value))
		}
	}
}

// encodedAttributes are a span's attributes in protobuf's wire form. Encoding them is most of a span's cost, and
// launches of one kernel mostly share them.
type encodedAttributes []byte

func encodeAttributes(all attributes) encodedAttributes {
	// This fails only on broken UTF-8, which stringAttribute rules out.
	wire, _ := proto.Marshal(&tracepb.Span{Attributes: all})
	return wire
}

// addTo relies on protobuf writing a message's unknown fields as they are, after the others.
func (e encodedAttributes) addTo(s *span) { s.ProtoReflect().SetUnknown([]byte(e)) }
