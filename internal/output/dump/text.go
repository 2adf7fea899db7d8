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

// Text returns a sink that writes a line for each record, but for the repeats of progress and of unfinished work.
func Text(w io.Writer) Sink {
	return newSink(textFormat{out: newBuffer(w)})
}

type textFormat struct {
	out *bufio.Writer
}

func (f textFormat) Close() error {
	return f.out.Flush()
}

func (f textFormat) writerFor(b *gpulog.Batch) func(*entry) {
	process := text.Label(b.Process.Workload())
	if rank := text.Label(b.Process.Rank()); rank != "" {
		process += "[" + rank + "]"
	}

	return func(e *entry) {
		if e.repeats {
			return
		}
		line := appendText(f.out.AvailableBuffer(), e, process)
		_, _ = f.out.Write(append(line, '\n'))
	}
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
	kind := e.kind
	if e.marked {
		kind = strings.ToUpper(kind)
	}
	out = fmt.Appendf(out, "%s %s: %s", kind, process, e.name)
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
