// Package lines picks the device log lines that fit a budget, and prints them.
package lines

import (
	"cmp"
	"fmt"
	"math"
	"path"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/enrich"
	"github.com/gpuexporter/gpu-exporter/internal/output/budget"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Line is one thread's record, formatted, or an analysis's verdict. Its text is printable.
type Line struct {
	Time     time.Time      `json:"time"`
	Level    string         `json:"level"`
	Workload string         `json:"workload"`
	Rank     string         `json:"rank,omitempty"`
	Message  string         `json:"msg"`
	File     string         `json:"file,omitempty"`
	Line     uint32         `json:"line,omitempty"`
	Block    *[3]uint32     `json:"block,omitempty"`
	Thread   *[3]uint32     `json:"thread,omitempty"`
	Fields   map[string]any `json:"fields,omitempty"` // int64, float64, bool or string

	Severity gpulog.Level  `json:"-"`
	Origin   gpulog.Origin `json:"-"`
}

func start(p *gpulog.Process, ns int64, level gpulog.Level, message string) Line {
	return Line{
		Time: time.Unix(0, ns).UTC(), Severity: level, Level: level.String(), Message: text.Printable(strings.TrimSuffix(message, "\n")),
		Workload: text.Label(p.Workload()), Rank: text.Label(p.Rank()),
	}
}

// Format returns record i of a log.
func Format(p *gpulog.Process, l *gpulog.Log, i int) Line {
	message, named := l.Message(i)
	line := start(p, l.Time, l.Site.Level, message)
	line.File, line.Line, line.Origin = text.Printable(l.Site.File), l.Site.Line, l.Origin
	if !l.OnHost() {
		line.Block, line.Thread = new(l.Block()), new(l.Thread(i))
	}
	for _, a := range named {
		if line.Fields == nil {
			line.Fields = map[string]any{}
		}
		line.Fields[a.Name] = value(a)
	}
	return line
}

// value keeps a number a number where JSON and OTLP can hold it.
func value(a gpulog.NamedArg) any {
	if a.Shape == gpulog.Scalar && a.Type != gpulog.Pointer {
		switch v := a.Float(0); {
		case a.Type == gpulog.Bool:
			return v != 0
		case a.Type.Float() && v-v == 0:
			return v
		case !a.Type.Float() && (a.Type.Signed() || a.Bits(0) <= math.MaxInt64):
			return int64(a.Bits(0))
		}
	}
	return text.Printable(strings.TrimSpace(a.Text))
}

// Verdict returns a result's note as a line.
func Verdict(b *gpulog.Batch, r *gpulog.Result) Line {
	at := cmp.Or(b.Time, time.Now().UnixNano())
	if r.Work >= 0 {
		at = b.Work[r.Work].End
	}
	return start(b.Process, at, gpulog.Warn, enrich.ResultKernel(b, r)+": "+r.Note)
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
		s += fmt.Sprintf(" block %s thread %s", Triple(*l.Block), Triple(*l.Thread))
	}
	return s + ": " + l.Message
}

// TimeFormat is how lines show their time.
const TimeFormat = "2006-01-02T15:04:05.000000Z"

// Triple writes a block's or a thread's index, or their sizes.
func Triple[T uint16 | uint32](v [3]T) string { return fmt.Sprintf("%d,%d,%d", v[0], v[1], v[2]) }

// Picker chooses lines. Errors come first, then sites that have not been heard for a while.
type Picker struct {
	bucket *budget.Bucket
	ledger *budget.Ledger
	heard  map[any]int64 // a site's id, or a verdict's subject, to when it last had a line
}

const (
	rareAfter = int64(10 * time.Second)
	maxHeard  = 1 << 14
)

// NewPicker returns a picker of so many lines a second, or of all if that is negative.
func NewPicker(perSecond float64, ledger *budget.Ledger) *Picker {
	return &Picker{bucket: budget.New(perSecond), ledger: ledger, heard: map[any]int64{}}
}

// rare reports whether key has gone unheard, and takes it as heard now.
func (p *Picker) rare(key any, now int64) bool {
	if last, ok := p.heard[key]; ok && now-last < rareAfter {
		return false
	}
	if len(p.heard) >= maxHeard {
		clear(p.heard)
	}
	p.heard[key] = now
	return true
}

// Pick formats the lines of a batch that fit the budget, and no others.
func (p *Picker) Pick(b *gpulog.Batch, keep func(Line)) {
	p.bucket.Fill(b.Time)
	skipped := 0
	var last *gpulog.Site
	for i := range b.Logs {
		l := &b.Logs[i]
		if l.Site.Kind != gpulog.Line {
			continue
		}
		// Repeats of an error rank below the first of another, so that one flood hides nothing.
		usual, first := budget.Ordinary, budget.Notable
		if l.Site.Level == gpulog.Error {
			usual, first = budget.Preferred, budget.Urgent
		}
		if l.Site == last || !p.bucket.Has(first) || !p.rare(l.Site.ID, b.Time) {
			first = usual
		}
		n := 0
		for priority := first; n < l.Len() && p.bucket.Take(priority); priority = usual {
			keep(Format(b.Process, l, n))
			n++
		}
		last, skipped = l.Site, skipped+l.Len()-n
	}
	for i := range b.Results {
		r := &b.Results[i]
		if r.Note == "" {
			continue
		}
		if p.rare([...]string{enrich.ResultKernel(b, r), r.Measure, r.Site}, b.Time) && p.bucket.Take(budget.Notable) {
			keep(Verdict(b, r))
		} else {
			skipped++
		}
	}
	p.ledger.Skip(budget.Logs, budget.OverBudget, skipped)
}
