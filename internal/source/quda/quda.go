// Package quda reads the profiles, traces and tune caches that QUDA saves.
//
// Their times are what a kernel took when it was tuned, not measurements of the calls.
package quda

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/enrich"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// heading finds the column that every kind of file has, and the separator beside it.
var heading = regexp.MustCompile(`(?i)(?:^|[\r\n])[ "]*volume[ "]*([\t,;])|([\t,;])[ "]*volume[ "]*(?:[\t,;\r\n]|$)`)

// comment is a line that holds nothing else. A row may start with its own comment column.
var comment = regexp.MustCompile(`^[ "\t]*#[^\t]*[ "\t]*$`)

// Recognize reports whether a file that starts with head is one of QUDA's.
func Recognize(head []byte) bool { return heading.Match(head) }

// ErrCut reports a profile that lacks its last line.
var ErrCut = errors.New("the profile has no \"Total time\" line at its end: it was cut, or is still being written")

// Reader reads files. Each trace of a run repeats the one before it, so a Reader passes over the
// rows that it has already seen in an earlier trace of the same series.
type Reader struct {
	traces map[string]traceSeries
}

// file is one file on its way to a sink.
type file struct {
	gpulog.Batch
	sink    gpulog.Sink
	columns []string
	kind    gpulog.WorkKind
	clock   int64 // for a trace: where the next row starts
	rows    int
	skip    int // rows that were read before
	ended   bool
	peaks   [gpulog.MemoryKinds]uint64
}

// Read delivers the rows that are whole, and then returns the first fault with its line.
func (r *Reader) Read(name string, in io.Reader, sink gpulog.Sink) error {
	f := &file{sink: sink}
	f.Process = gpulog.NewProcess(gpulog.Facts{"program": "quda", "session": name})
	lines := bufio.NewReaderSize(text.UnixLines(in), 64<<10)
	var first error
	var series *traceSeries
	for n, done := 1, false; !done; n++ {
		raw, err := lines.ReadSlice('\n')
		line := strings.TrimSuffix(string(raw), "\n")
		switch done = err != nil; {
		case done && !errors.Is(err, io.EOF):
		case strings.Trim(line, "\t ") == "":
			continue
		case f.columns == nil:
			if err = f.head(line); f.kind == gpulog.ModeledTrace {
				series = r.series(name, f)
			}
		case comment.MatchString(line):
			err = f.footer(line)
		case done && f.kind == gpulog.ModeledTrace && !strings.HasSuffix(line, "\t") && f.mayBeCut(line, series):
			err = errors.New("the last row has no line end, so it may be cut")
		default:
			err = f.row(cells(line), series)
		}
		if err != nil && first == nil {
			first = fmt.Errorf("line %d: %w", n, err)
		}
	}
	switch {
	case f.columns == nil:
		return cmp.Or(first, errors.New("no line names the columns"))
	case f.kind == gpulog.Modeled && !f.ended:
		if first == nil {
			first = ErrCut
		}
		if strings.Contains(name, "async") {
			f.relabel(gpulog.ModeledAsync)
		}
	case series != nil:
		r.remember(name, series, f)
	}
	f.Exit = gpulog.Clean
	sink.Consume(&f.Batch)
	return first
}

func cells(line string) []string {
	all := strings.Split(line, "\t")
	for i, c := range all {
		if all[i] = strings.TrimSpace(c); len(all[i]) > 1 && all[i][0] == '"' && strings.HasSuffix(all[i], `"`) { // as a spreadsheet saves it
			all[i] = strings.TrimSpace(all[i][1 : len(all[i])-1])
		}
	}
	return all
}

// head reads a line before the rows.
func (f *file) head(line string) error {
	if _, date, ok := strings.Cut(line, "# Last updated "); ok {
		if saved, err := time.ParseInLocation(time.ANSIC, strings.Trim(date, "\t \""), time.Local); err == nil {
			f.clock = saved.UnixNano()
		}
	}
	m := heading.FindStringSubmatch(line)
	if m == nil {
		return nil
	} else if separator := m[1] + m[2]; separator != "\t" { // keys hold commas and semicolons themselves
		return fmt.Errorf("the columns are separated by %q: save the file with tabs, as QUDA does", separator)
	}
	f.columns = cells(strings.ToLower(line))
	needed := []string{"volume", "name", "aux"}
	switch {
	case slices.Contains(f.columns, "total time"):
		f.kind, needed = gpulog.Modeled, append(needed, "calls")
	case slices.Contains(f.columns, "device-mem"):
		f.kind, needed = gpulog.ModeledTrace, append(needed, "time")
	default:
		f.kind = gpulog.Tuned
	}
	for _, column := range needed {
		if !slices.Contains(f.columns, column) {
			return fmt.Errorf("the column %q is missing", column)
		}
	}
	if f.kind == gpulog.ModeledTrace && !strings.Contains(strings.Join(f.columns, " "), "volume name aux") {
		f.columns = nil
		return errors.New("a trace's rows can be read only if volume, name and aux follow one another, as QUDA writes them")
	}
	return nil
}

func (f *file) number(row []string, column string, most float64) (float64, error) {
	i := slices.Index(f.columns, column)
	if i < 0 || i >= len(row) {
		return 0, fmt.Errorf("the row has no %q", column)
	}
	v, err := strconv.ParseFloat(row[i], 64)
	if err != nil || !(v >= 0 && v <= most) {
		return 0, fmt.Errorf("%q is %.40q, which is not a number from 0 to %g", column, row[i], most)
	}
	return v, nil
}

const mostSeconds = 1e9

func (f *file) row(row []string, series *traceSeries) error {
	if f.kind == gpulog.ModeledTrace {
		return f.traceRow(row, series)
	}
	at := func(column string) int { return slices.Index(f.columns, column) }
	if len(row) < len(f.columns)-1 || len(row) <= max(at("volume"), at("name"), at("aux")) || min(at("volume"), at("name"), at("aux")) < 0 {
		return fmt.Errorf("the row has %d of %d cells", len(row), len(f.columns))
	}
	w := gpulog.Work{Kind: f.kind, Flags: gpulog.Folded, Count: 1}
	w.Name = f.Process.Intern(enrich.Key{Volume: row[at("volume")], Name: row[at("name")], Aux: row[at("aux")]}.String())
	if f.kind == gpulog.Tuned {
		if at("time") < 0 { // before 0.9 the cache kept none
			f.Work = append(f.Work, gpulog.Work{Kind: w.Kind, Name: w.Name, Flags: gpulog.Folded | gpulog.Untimed, Count: 1})
			return nil
		}
		seconds, err := f.number(row, "time", math.MaxFloat64)
		if w.End = int64(math.Round(min(seconds, mostSeconds) * 1e9)); seconds > mostSeconds { // FLT_MAX stands for none
			w.End, w.Flags = 0, gpulog.Folded|gpulog.Untimed
		}
		if err == nil {
			f.Work = append(f.Work, w)
		}
		return err
	}
	seconds, err := f.number(row, "total time", mostSeconds)
	calls, other := f.number(row, "calls", 1e12)
	if err := cmp.Or(err, other); err != nil {
		return err
	}
	for w.End = int64(math.Round(seconds * 1e9)); ; w.End = 0 {
		w.Count = uint32(min(calls, math.MaxUint32))
		if f.Work, calls = append(f.Work, w), calls-float64(w.Count); calls < 1 {
			return nil
		}
	}
}

var total = regexp.MustCompile(`(?i)Total time spent in (kernels|asynchronous execution) = (\S+)`)

// footer reads a profile's total. What the rows leave over, such as nested policies, goes under `other`.
func (f *file) footer(line string) error {
	m := total.FindStringSubmatch(line)
	if m == nil || f.kind != gpulog.Modeled || f.ended {
		return nil
	}
	f.ended = true
	seconds, err := strconv.ParseFloat(m[2], 64)
	if err != nil || !(seconds >= 0 && seconds <= mostSeconds) {
		return fmt.Errorf("the total %.40q is not a number of seconds", m[2])
	}
	rest := int64(seconds * 1e9)
	for i := range f.Work {
		rest -= f.Work[i].End
	}
	rounding := int64(seconds*1e9*1e-5) + int64(len(f.Work)) // figures have six digits
	if rest > rounding {
		f.Work = append(f.Work, gpulog.Work{Kind: f.kind, Flags: gpulog.Folded, End: rest})
	}
	if !strings.EqualFold(m[1], "kernels") {
		f.relabel(gpulog.ModeledAsync)
	}
	if rest < -rounding {
		return fmt.Errorf("the rows add up to %g s more than the total", float64(-rest)/1e9)
	}
	return nil
}

func (f *file) relabel(kind gpulog.WorkKind) {
	for i := range f.Work {
		f.Work[i].Kind = kind
	}
}
