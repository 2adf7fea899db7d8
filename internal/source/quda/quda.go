// Package quda reads the profiles, traces and tune caches that QUDA saves.
//
// All are tables with tabs between the columns, and a heading tells which kind a file is.
// Their times are what a kernel took when it was tuned, not measurements of the calls.
package quda

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Recognize reports whether a file that starts with head is one of QUDA's.
func Recognize(head []byte) bool {
	return headingSyntax.Match(head)
}

// Reader reads files. Each trace of a run repeats the one before it, so a Reader passes over the
// rows that it has already seen in an earlier trace of the same series. Its zero value is ready to use.
type Reader struct {
	lastTraces map[string]traceSave // by series
}

// maxLineBytes is far more than a row takes. A longer line ends the reading with an error.
const maxLineBytes = 64 << 10

// Read delivers the rows that are whole, and then returns the first fault with its line.
func (r *Reader) Read(name string, in io.Reader, sink gpulog.Sink) error {
	f := &file{reader: r, name: name, sink: sink}
	f.batch.Process = gpulog.NewProcess(gpulog.Facts{"program": "quda", "session": name})

	fault := f.readLines(in)
	if f.columns == nil {
		return cmp.Or(fault, errors.New("no line names the columns"))
	}
	switch f.kind {
	case gpulog.Modeled:
		fault = cmp.Or(fault, f.endProfile())
	case gpulog.ModeledTrace:
		f.endTrace()
	}

	f.batch.Exit = gpulog.Clean
	sink.Consume(&f.batch)
	return fault
}

// file is one file on its way to a sink.
type file struct {
	reader *Reader
	name   string
	sink   gpulog.Sink
	batch  gpulog.Batch

	saved   int64           // the date in its first line, in Unix nanoseconds, or 0
	columns columns         // nil until the heading has been read
	kind    gpulog.WorkKind // what the heading says that the rows are

	hasTotal bool  // of a profile: its footer has been read
	trace    trace // of a trace
}

// readLines goes on past a line that has a fault, and returns the first.
func (f *file) readLines(in io.Reader) error {
	lines := bufio.NewReaderSize(text.UnixLines(in), maxLineBytes)
	var first error
	for number := 1; ; number++ {
		raw, readErr := lines.ReadSlice('\n')

		fault := readErr
		if readErr == nil || errors.Is(readErr, io.EOF) {
			line, hasEnd := strings.CutSuffix(string(raw), "\n")
			fault = f.readLine(line, hasEnd)
		}
		if fault != nil && first == nil {
			first = fmt.Errorf("line %d: %w", number, fault)
		}

		if readErr != nil {
			return first
		}
	}
}

// commentSyntax matches a line that holds only a comment. A row may start with its own comment column.
var commentSyntax = regexp.MustCompile(`^[ "\t]*#[^\t]*[ "\t]*$`)

func (f *file) readLine(line string, hasEnd bool) error {
	switch {
	case strings.Trim(line, "\t ") == "":
		return nil
	case f.columns == nil:
		f.readDate(line)
		return f.readHeading(line)
	case commentSyntax.MatchString(line):
		return f.readFooter(line)
	case f.kind == gpulog.Modeled:
		return f.readProfileRow(splitCells(line))
	case f.kind == gpulog.Tuned:
		return f.readTunedRow(splitCells(line))
	case !hasEnd && f.mayBeCut(line):
		return errors.New("the last row has no line end, so it may be cut")
	}
	return f.readTraceRow(splitCells(line))
}

// readDate takes the date from a line that has one. QUDA writes local time, with no zone.
func (f *file) readDate(line string) {
	_, date, found := strings.Cut(line, "# Last updated ")
	if !found {
		return
	}
	saved, err := time.ParseInLocation(time.ANSIC, strings.Trim(date, "\t \""), time.Local)
	if err == nil {
		f.saved = saved.UnixNano()
	}
}
