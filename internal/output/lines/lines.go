// Package lines formats the device log as lines, picks those that fit a budget, and prints them. It also words
// the stalls, crashes and collectives that several outputs show.
package lines

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// TimeFormat is how lines show their time.
const TimeFormat = "2006-01-02T15:04:05.000000Z"

// Line is one thread's record, formatted, or an analysis's verdict. Its text is printable.
type Line struct {
	Time     time.Time      `json:"time"`
	Level    string         `json:"level"`
	Workload string         `json:"workload"`
	Rank     string         `json:"rank,omitempty"`
	Message  string         `json:"msg"`
	File     string         `json:"file,omitempty"`
	Line     uint32         `json:"line,omitempty"`
	Block    *[3]uint32     `json:"block,omitempty"`  // nil unless a device wrote it
	Thread   *[3]uint32     `json:"thread,omitempty"` // likewise
	Fields   map[string]any `json:"fields,omitempty"` // int64, float64, bool or string

	Severity gpulog.Level  `json:"-"`
	Origin   gpulog.Origin `json:"-"`
}

func newLine(p *gpulog.Process, unixNanos int64, level gpulog.Level, message string) Line {
	return Line{
		Time:     time.Unix(0, unixNanos).UTC(),
		Level:    level.String(),
		Severity: level,
		Workload: text.Label(p.Workload()),
		Rank:     text.Label(p.Rank()),
		Message:  text.Printable(strings.TrimSuffix(message, "\n")),
	}
}

// Format returns record i of a log.
func Format(p *gpulog.Process, l *gpulog.Log, i int) Line {
	message, args := l.Message(i)
	line := newLine(p, l.Time, l.Site.Level, message)
	line.File = text.Printable(l.Site.File)
	line.Line = l.Site.Line
	line.Origin = l.Origin
	if !l.OnHost() {
		line.Block = new(l.Block())
		line.Thread = new(l.Thread(i))
	}

	if len(args) > 0 {
		line.Fields = map[string]any{}
	}
	for _, arg := range args {
		line.Fields[arg.Name] = fieldValue(arg)
	}
	return line
}

// fieldValue keeps a number a number where JSON and OTLP can hold it. All else is text, as in the message.
func fieldValue(arg gpulog.NamedArg) any {
	switch {
	case arg.Shape != gpulog.Scalar || arg.Type == gpulog.Pointer:
	case arg.Type == gpulog.Bool:
		return arg.Float(0) != 0
	case arg.Type.Float():
		if v := arg.Float(0); !math.IsNaN(v) && !math.IsInf(v, 0) {
			return v
		}
	case arg.Type.Signed() || arg.Bits(0) <= math.MaxInt64:
		return int64(arg.Bits(0))
	}
	return text.Printable(strings.TrimSpace(arg.Text))
}

// verdict returns a result's note as a line, dated at the end of its launch if that is known.
func verdict(b *gpulog.Batch, r *gpulog.Result) Line {
	at := cmp.Or(b.Time, time.Now().UnixNano())
	if r.Work >= 0 {
		at = b.Work[r.Work].End
	}
	return newLine(b.Process, at, gpulog.Warn, kernelname.ResultLabel(b, r)+": "+r.Note)
}

// Bytes returns about the memory that the line holds.
func (l *Line) Bytes() int {
	const (
		fixedBytes = 640 // with its map
		fieldBytes = 80
	)
	bytes := fixedBytes + len(l.Workload) + len(l.Rank) + len(l.File) + quota.TextBytes(l.Message)
	for name, value := range l.Fields {
		asText, _ := value.(string)
		bytes += fieldBytes + len(name) + len(asText)
	}
	return bytes
}

// String returns the line for a terminal.
func (l *Line) String() string {
	s := fmt.Sprintf("%s %-5s %s", l.Time.Format(TimeFormat), strings.ToUpper(l.Level), l.Workload)
	if l.Rank != "" {
		s += "[" + l.Rank + "]"
	}
	if l.File != "" {
		s += fmt.Sprintf(" %s:%d", path.Base(l.File), l.Line)
	}
	if l.Block != nil {
		s += " block " + Triple(*l.Block) + " thread " + Triple(*l.Thread)
	}
	return s + ": " + l.Message
}

// Triple writes a block's or a thread's index, or their sizes, as "x,y,z".
func Triple[T uint16 | uint32](v [3]T) string {
	out := make([]byte, 0, 32) // room for the longest, so that it stays on the stack
	for i, n := range v {
		if i > 0 {
			out = append(out, ',')
		}
		out = strconv.AppendUint(out, uint64(n), 10)
	}
	return string(out)
}
