package quda

import (
	"cmp"
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/enrich"
)

// traceSeries is the last trace that was read of those whose names differ only in their number.
type traceSeries struct {
	number int
	saved  int64 // the date in its heading
	rows   int
	keys   map[enrich.Key]bool
}

var numbered = regexp.MustCompile(`^(.*trace_)(\d+)(\.tsv.*)$`)

func splitName(name string) (series string, number int) {
	m := numbered.FindStringSubmatch(name)
	if m == nil {
		return name, 0
	}
	number, _ = strconv.Atoi(m[2])
	return m[1] + m[3], number
}

// series starts a trace. It goes on from the last of its series if it is a later save of the same
// run, or the same save again with more rows.
func (r *Reader) series(name string, f *file) *traceSeries {
	key, number := splitName(name)
	if last, ok := r.traces[key]; ok && (number > last.number && f.clock >= last.saved || number == last.number && f.clock == last.saved) {
		f.skip = last.rows
	} else if ok && number < last.number && f.clock <= last.saved {
		f.skip = math.MaxInt // the later one held all of this
	}
	return &traceSeries{number: number, saved: f.clock, keys: map[enrich.Key]bool{}}
}

func (r *Reader) remember(name string, s *traceSeries, f *file) {
	if f.skip == math.MaxInt {
		return
	}
	if r.traces == nil {
		r.traces = map[string]traceSeries{}
	}
	key, _ := splitName(name)
	r.traces[key] = traceSeries{number: s.number, saved: s.saved, rows: max(f.rows, f.skip)}
}

// mayBeCut reports a last row whose key no earlier row had.
func (f *file) mayBeCut(line string, series *traceSeries) bool {
	key, ok := f.traceKey(cells(line))
	return !ok || !series.keys[key]
}

// traceKey reads the cells from the volume on. Rows have an empty cell that the heading lacks,
// either before or after the name.
func (f *file) traceKey(row []string) (enrich.Key, bool) {
	volume := slices.Index(f.columns, "volume")
	if volume < 0 || len(row) < volume+3 {
		return enrich.Key{}, false
	}
	rest := append(slices.DeleteFunc(slices.Clone(row[volume+1:]), func(c string) bool { return c == "" }), "", "")
	return enrich.Key{Volume: row[volume], Name: rest[0], Aux: rest[1]}, rest[0] != ""
}

// traceRow lays the row after the one before, since a trace has no clock.
func (f *file) traceRow(row []string, series *traceSeries) error {
	key, ok := f.traceKey(row)
	seconds, err := f.number(row, "time", 1e6)
	if err != nil || !ok {
		return cmp.Or(err, errors.New("the row is not whole"))
	}
	if len(series.keys) < gpulog.MaxNames {
		series.keys[key] = true
	}
	start := f.clock
	f.clock += max(1, int64(math.Round(seconds*1e9))) // so that each row has its own memory figures
	if f.rows++; f.rows <= f.skip {
		return nil
	}
	for kind := range gpulog.MemoryKinds {
		if peak, err := f.number(row, kind.String()+"-mem", 1<<60); err == nil && (uint64(peak) != f.peaks[kind] || f.rows == f.skip+1) {
			f.peaks[kind] = uint64(peak)
			f.Memory = append(f.Memory, gpulog.Memory{Time: start, Kind: kind, Peak: uint64(peak), PeakOnly: 1})
		}
	}
	f.Work = append(f.Work, gpulog.Work{Kind: gpulog.ModeledTrace, Start: start, End: start + int64(math.Round(seconds*1e9)), Count: 1, Name: f.Process.Intern(key.String())})
	if len(f.Work) == 1024 {
		f.sink.Consume(&f.Batch)
		f.Reset()
	}
	return nil
}
