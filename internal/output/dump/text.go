package dump

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/lines"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Text returns a sink that writes a line for each record.
func Text(w io.Writer) Sink {
	return textSink{out: newBuffer(w)}
}

type textSink struct {
	out *bufio.Writer
}

func (s textSink) Close() error {
	return s.out.Flush()
}

func (s textSink) Consume(b *gpulog.Batch) {
	process := text.Label(b.Process.Workload())
	if rank := text.Label(b.Process.Rank()); rank != "" {
		process += "[" + rank + "]"
	}

	eachEntry(b, func(e *entry) {
		line := appendText(s.out.AvailableBuffer(), e, process)
		_, _ = s.out.Write(append(line, '\n'))
	})
}

// appendText writes "TIME KIND PROCESS: NAME DURATION KEY=VALUE...".
func appendText(out []byte, e *entry, process string) []byte {
	if e.line != nil {
		return append(out, e.line.String()...)
	}

	if e.time != noTime {
		out = time.Unix(0, e.time).UTC().AppendFormat(out, lines.TimeFormat)
		out = append(out, ' ')
	}
	out = fmt.Appendf(out, "%s %s: %s", e.kind, process, e.name)
	if e.duration >= 0 {
		out = append(out, ' ')
		out = append(out, time.Duration(e.duration).String()...)
	}

	for _, f := range e.fields {
		out = append(out, ' ')
		out = append(out, f.key...)
		out = append(out, '=')
		out = appendTextValue(out, f.value)
	}
	return out
}

// appendTextValue writes a value as JSON does, but a single word without quotes.
func appendTextValue(out []byte, value any) []byte {
	if s, ok := value.(string); ok && isOneWord(s) {
		return append(out, s...)
	}
	return appendValue(out, value)
}

func isOneWord(s string) bool {
	return s != "" && !strings.ContainsAny(s, ` "`)
}
