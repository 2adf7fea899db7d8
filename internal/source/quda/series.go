package quda

import (
	"math"
	"regexp"
	"strconv"
)

// A run saves its trace as trace_0.tsv, trace_1.tsv and so on, and each save has all rows from the start.
// Files whose names differ only in that number are a series.

// traceSave is the last trace of a series that was read.
type traceSave struct {
	number int
	saved  int64 // the date in its first line
	rows   int
}

// allRows stands for the rows of a trace, however many it has.
const allRows = math.MaxInt

// traceNameSyntax matches a trace's path. Its groups are what is before the number, the number, and the rest.
var traceNameSyntax = regexp.MustCompile(`^(.*trace_)(\d+)(\.tsv.*)$`)

func splitTraceName(name string) (series string, number int) {
	match := traceNameSyntax.FindStringSubmatch(name)
	if match == nil {
		return name, 0
	}
	number, _ = strconv.Atoi(match[2])
	return match[1] + match[3], number
}

// deliveredRows returns how many rows at the start of a trace came in one that was read before.
func (r *Reader) deliveredRows(name string, saved int64) int {
	series, number := splitTraceName(name)
	last, found := r.lastTraces[series]
	if !found {
		return 0
	}

	isLaterSave := number > last.number && saved >= last.saved
	isSameSave := number == last.number && saved == last.saved // read before QUDA had written all of it
	isEarlierSave := number < last.number && saved <= last.saved
	switch {
	case isLaterSave || isSameSave:
		return last.rows
	case isEarlierSave:
		return allRows
	}
	return 0 // it is from another run
}

// remember makes a trace the last of its series.
func (r *Reader) remember(name string, saved int64, rows int) {
	if r.lastTraces == nil {
		r.lastTraces = map[string]traceSave{}
	}
	series, number := splitTraceName(name)
	r.lastTraces[series] = traceSave{number: number, saved: saved, rows: rows}
}
