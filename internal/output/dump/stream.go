package dump

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// stream writes an entry on each line.
type stream struct {
	out  *bufio.Writer
	json bool
}

// Text returns a sink that writes a line for each record.
func Text(w io.Writer) Sink { return &stream{out: bufio.NewWriterSize(w, 64<<10)} }

// JSON returns a sink that writes a JSON object for each record, one on a line.
func JSON(w io.Writer) Sink { return &stream{out: bufio.NewWriterSize(w, 64<<10), json: true} }

func (s *stream) Close() error { return s.out.Flush() }

func (s *stream) Consume(b *gpulog.Batch) {
	who := []field{{"workload", text.Label(b.Process.Workload())}}
	name := text.Label(b.Process.Workload())
	if rank := text.Label(b.Process.Rank()); rank != "" {
		who, name = append(who, field{"rank", rank}), name+"["+rank+"]"
	}
	for e := range entries(b) {
		out := s.out.AvailableBuffer()
		switch {
		case s.json:
			out = e.appendJSON(out, who)
		case e.line != nil:
			out = append(out, e.line.String()...)
		default:
			out = e.appendText(out, name)
		}
		_, _ = s.out.Write(append(out, '\n')) // the writer keeps its error for Close
	}
}

func (e *entry) appendText(out []byte, who string) []byte {
	if e.time != 0 {
		out = append(time.Unix(0, e.time).UTC().AppendFormat(out, lines.TimeFormat), ' ')
	}
	if out = fmt.Appendf(out, "%s %s: %s", e.kind, who, e.name); e.duration >= 0 {
		out = append(append(out, ' '), time.Duration(e.duration).String()...)
	}
	for _, f := range e.fields {
		out = append(append(append(out, ' '), f.key...), '=')
		if s, ok := f.value.(string); ok && !strings.ContainsAny(s, ` "`) {
			out = append(out, cmp.Or(s, `""`)...)
		} else {
			out = appendValue(out, f.value)
		}
	}
	return out
}

func (e *entry) appendJSON(out []byte, who []field) []byte {
	if out = append(append(out, `{"kind":"`...), e.kind...); e.time != 0 {
		out = time.Unix(0, e.time).UTC().AppendFormat(append(out, `","time":"`...), time.RFC3339Nano)
	}
	if out = appendValue(append(out, `","name":`...), e.name); e.duration >= 0 {
		out = strconv.AppendInt(append(out, `,"duration_ns":`...), e.duration, 10)
	}
	return append(appendFields(appendFields(out, who), e.fields), '}')
}

// appendFields writes each field after a comma.
func appendFields(out []byte, fields []field) []byte {
	for _, f := range fields {
		out = appendValue(append(append(append(out, `,"`...), f.key...), `":`...), f.value)
	}
	return out
}

func appendValue(out []byte, value any) []byte {
	switch v := value.(type) {
	case int64:
		return strconv.AppendInt(out, v, 10)
	case string:
		out, _ = jsontext.AppendQuote(out, v) // it is valid UTF-8 by now
		return out
	}
	encoded, err := json.Marshal(value, json.Deterministic(true))
	if err != nil { // not finite
		return append(out, "null"...)
	}
	return append(out, encoded...)
}
