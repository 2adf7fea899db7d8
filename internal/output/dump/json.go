package dump

import (
	"bufio"
	"io"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// JSON returns a sink that writes a JSON object for each record, one on a line.
func JSON(w io.Writer) Sink {
	return newSink(jsonFormat{out: newBuffer(w)})
}

type jsonFormat struct {
	out *bufio.Writer
}

func (f jsonFormat) Close() error {
	return f.out.Flush()
}

func (f jsonFormat) writerFor(b *gpulog.Batch) func(*entry) {
	process := []field{{key: "workload", value: text.Label(b.Process.Workload())}}
	if rank := text.Label(b.Process.Rank()); rank != "" {
		process = append(process, field{key: "rank", value: rank})
	}

	return func(e *entry) {
		line := appendJSON(f.out.AvailableBuffer(), e, process)
		_, _ = f.out.Write(append(line, '\n'))
	}
}

// appendJSON builds the object piece by piece, because reflection would be most of a dump's time.
func appendJSON(out []byte, e *entry, process []field) []byte {
	out = append(out, `{"kind":"`...)
	out = append(out, e.kind...)
	out = append(out, '"')

	if e.time != noTime {
		out = append(out, `,"time":"`...)
		out = time.Unix(0, e.time).UTC().AppendFormat(out, time.RFC3339Nano)
		out = append(out, '"')
	}

	out = append(out, `,"name":`...)
	out = appendString(out, e.name)

	if e.duration >= 0 {
		out = append(out, `,"duration_ns":`...)
		out = strconv.AppendInt(out, e.duration, 10)
	}

	out = appendMoreMembers(out, process)
	out = appendMoreMembers(out, e.fields)
	return append(out, '}')
}

// appendObject writes fields as a whole object.
func appendObject(out []byte, fields []field) []byte {
	out = append(out, '{')
	if len(fields) > 0 {
		out = appendMember(out, fields[0])
		out = appendMoreMembers(out, fields[1:])
	}
	return append(out, '}')
}

// appendMoreMembers continues an object that already has a member.
func appendMoreMembers(out []byte, fields []field) []byte {
	for _, f := range fields {
		out = append(out, ',')
		out = appendMember(out, f)
	}
	return out
}

func appendMember(out []byte, f field) []byte {
	out = append(out, '"')
	out = append(out, f.key...)
	out = append(out, `":`...)
	return appendValue(out, f.value)
}

// appendValue writes null for what JSON cannot hold, such as a number that is not finite.
func appendValue(out []byte, value any) []byte {
	switch v := value.(type) {
	case int64:
		return strconv.AppendInt(out, v, 10)
	case string:
		return appendString(out, v)
	}

	encoded, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return append(out, "null"...)
	}
	return append(out, encoded...)
}

func appendString(out []byte, s string) []byte {
	out, _ = jsontext.AppendQuote(out, s) // it fails only on broken UTF-8, and s is printable
	return out
}
