package scrape

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/gpuexporter/gpu-exporter/internal/limit"
)

// Parsed, a few bytes can take a hundred. So besides the bytes, the parts that they become are bounded.
const (
	maxBytes     = 32 << 20
	maxLineBytes = 64 << 10
	maxLabels    = 512 // in a line; the parser compares each with all before it
	maxParts     = 1000000
)

var errTooManyParts = errors.New("the series and their labels are over the limit of 1,000,000 parts")

// readWithinLimits returns the whole lines or families at the start of r that may be parsed, and why there are no more.
func readWithinLimits(r io.Reader, format expfmt.Format) ([]byte, error) {
	r = limit.NewReader(r, maxBytes, "the metrics' size")
	if format.FormatType() == expfmt.TypeProtoDelim {
		content, err := io.ReadAll(r)
		length, fault := measureFamilies(content)
		return content[:length], cmp.Or(err, fault)
	}

	content, err := io.ReadAll(limit.Lines(r, maxLineBytes))
	if err != nil {
		content = content[:bytes.LastIndexByte(content, '\n')+1]
	}
	length, fault := measureLines(content)
	return content[:length], cmp.Or(fault, err)
}

// measureLines returns the length of the lines that are within maxParts.
func measureLines(text []byte) (length int, err error) {
	const partsOfLine = 3 // a series, its value, and at worst a family of its own

	parts := 0
	for line := range bytes.Lines(text) {
		labels := countLabels(line)
		if labels > maxLabels {
			return length, fmt.Errorf("the labels of a series are over the limit of %d", maxLabels)
		}
		parts += partsOfLine + labels
		if parts > maxParts {
			return length, errTooManyParts
		}
		length += len(line)
	}
	return length, nil
}

// countLabels may count too many, since a label's value can hold quotes.
func countLabels(line []byte) int {
	if line[0] == '#' {
		return 0
	}
	return bytes.Count(line, []byte{'"'}) / 2
}

// measureFamilies returns the length of the families that are whole and within maxParts.
// The decoder itself would allocate whatever length a family claims to have.
func measureFamilies(content []byte) (length int, err error) {
	descriptor := new(dto.MetricFamily).ProtoReflect().Descriptor()
	parts := 0
	for length < len(content) {
		family, n := protowire.ConsumeBytes(content[length:])
		if n < 0 {
			return length, protowire.ParseError(n)
		}
		parts += countParts(family, descriptor)
		if parts > maxParts {
			return length, errTooManyParts
		}
		length += n
	}
	return length, nil
}

// countParts counts a message and those within it, as far as it is well formed. Lists of numbers count by their size.
func countParts(message []byte, descriptor protoreflect.MessageDescriptor) int {
	const numberBytesInPart = 16

	parts := 1
	numberBytes := 0
	for len(message) > 0 {
		number, kind, length := protowire.ConsumeField(message)
		if length < 0 {
			break
		}
		switch field := descriptor.Fields().ByNumber(number); {
		case field == nil:
		case field.Message() != nil && kind == protowire.BytesType:
			_, _, tagLength := protowire.ConsumeTag(message)
			inner, _ := protowire.ConsumeBytes(message[tagLength:])
			parts += countParts(inner, field.Message())
		case field.IsList():
			numberBytes += length
		}
		message = message[length:]
	}
	return parts + numberBytes/numberBytesInPart
}
