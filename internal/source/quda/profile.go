package quda

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// A profile has a row for each kernel, with its calls and their total time. Each becomes a Folded record whose End is
// that time. The records stay in the batch until the footer, which alone tells an async profile from a plain one.

const maxCalls = 1e12

// footerSyntax matches a profile's last line. Its groups are what was timed, and the seconds.
var footerSyntax = regexp.MustCompile(`(?i)Total time spent in (kernels|asynchronous execution) = (\S+)`)

type footer struct {
	isAsync    bool
	hasSeconds bool
	seconds    float64
}

var errNoFooter = errors.New(`the profile has no "Total time" line at its end: it was cut, or is still being written`)

func (f *file) readProfileRow(row []string) error {
	key, err := f.columns.key(row)
	if err != nil {
		return err
	}
	seconds, err := f.columns.number(row, "total time", maxSeconds)
	if err != nil {
		return err
	}
	calls, err := f.columns.wholeNumber(row, "calls", maxCalls)
	if err != nil {
		return err
	}

	name := f.names.ID(key.String())
	f.addCalls(name, calls, nanoseconds(seconds))
	return nil
}

// addCalls adds one record, or several if the calls do not fit in a record's Count. The first has all of the time.
func (f *file) addCalls(name uint32, calls uint64, duration int64) {
	w := gpulog.Work{Kind: gpulog.Modeled, Flags: gpulog.Folded, Name: name, End: duration}
	for {
		w.Count = uint32(min(calls, math.MaxUint32))
		f.batch.Work = append(f.batch.Work, w)

		calls -= uint64(w.Count)
		if calls == 0 {
			return
		}
		w.End = 0
	}
}

// readFooter takes a profile's total from the comment that has it, and passes over any other.
func (f *file) readFooter(comment string) error {
	match := footerSyntax.FindStringSubmatch(comment)
	if match == nil || f.kind != gpulog.Modeled || f.footer != nil {
		return nil
	}
	seconds, ok := parseNumber(match[2], maxSeconds)
	f.footer = &footer{isAsync: !strings.EqualFold(match[1], "kernels"), hasSeconds: ok, seconds: seconds}
	if !ok {
		return fmt.Errorf("the total %.40q is not a number of seconds", match[2])
	}
	return nil
}

// addRemainder makes the records add up to the total. What the rows leave over, such as the time of nested
// policies, goes in a record with no name, which counts as `other`.
func (f *file) addRemainder(totalSeconds float64) error {
	total := totalSeconds * 1e9
	remainder := int64(total)
	for i := range f.batch.Work {
		remainder -= f.batch.Work[i].Duration()
	}

	// QUDA prints six digits, and each record was rounded to a nanosecond.
	const printingError = 1e-5
	tolerance := int64(total*printingError) + int64(len(f.batch.Work))
	switch {
	case remainder < -tolerance:
		return fmt.Errorf("the rows add up to %g s more than the total", float64(-remainder)/1e9)
	case remainder > tolerance:
		f.batch.Work = append(f.batch.Work, gpulog.Work{Kind: gpulog.Modeled, Flags: gpulog.Folded, End: remainder})
	}
	return nil
}

// endProfile applies the footer, which sorting may have moved among the rows. With no footer, only the file's name
// can tell whether it is async.
func (f *file) endProfile() error {
	if f.footer == nil {
		if strings.Contains(f.name, "async") {
			f.markAsync()
		}
		return errNoFooter
	}

	var err error
	if f.footer.hasSeconds {
		err = f.addRemainder(f.footer.seconds)
	}
	if f.footer.isAsync {
		f.markAsync()
	}
	return err
}

func (f *file) markAsync() {
	for i := range f.batch.Work {
		f.batch.Work[i].Kind = gpulog.ModeledAsync
	}
}
