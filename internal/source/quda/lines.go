package quda

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/limit"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// readLines goes on past a line that has a fault, and returns the first, with any that ended the reading.
func (f *file) readLines() error {
	lines := bufio.NewReaderSize(text.UnixLines(f.in), maxLineBytes)
	var first error
	for number := 1; ; number++ {
		raw, readErr := lines.ReadSlice('\n')
		if err := f.reasonToStop(raw, readErr); err != nil {
			f.lost++
			return errors.Join(first, fmt.Errorf("line %d: %w", number, err))
		}

		_, _ = f.content.Write(raw)
		line, hasEnd := strings.CutSuffix(string(raw), "\n")
		if fault := f.readLine(line, hasEnd); fault != nil {
			f.countBadLine()
			if first == nil {
				first = fmt.Errorf("line %d: %w", number, fault)
			}
		}

		if readErr != nil {
			return first
		}
	}
}

// reasonToStop takes a line and the error of reading it, and returns nil if that line can be used.
func (f *file) reasonToStop(line []byte, readErr error) error {
	switch {
	case errors.Is(readErr, bufio.ErrBufferFull):
		return limit.Exceeded("the line", maxLineBytes)
	case errors.Is(readErr, io.ErrUnexpectedEOF):
		return errors.New("the file is cut")
	case len(f.batch.Work) > maxProfileRecords:
		return fmt.Errorf("the profile is over the limit of %d rows", maxProfileRecords)
	case f.saved != 0 && bytes.Contains(line, []byte(dateMark)):
		return errors.New("another file starts here: give each as a file of its own")
	case errors.Is(readErr, io.EOF):
		return nil
	}
	return readErr
}

func (f *file) countBadLine() {
	countedInEarlierTrace := f.trace.rows < f.trace.delivered
	if !countedInEarlierTrace {
		f.lost++
	}
}

// commentSyntax matches a line that holds only a comment. A row may start with its own comment column.
var commentSyntax = regexp.MustCompile(`^[ "\t]*#[^\t]*[ "\t]*$`)

func (f *file) readLine(line string, hasEnd bool) error {
	switch {
	case strings.Trim(line, "\t ") == "":
		return nil
	case f.columns == nil:
		f.readTitle(line)
		return f.readHeading(line)
	case commentSyntax.MatchString(line):
		return f.readFooter(line)
	case !hasEnd && f.mayBeCut(line):
		return errors.New("the last row has no line end, so it may be cut")
	}

	err := f.readRow(splitCells(line))
	if err == nil {
		f.in.Renew()
	}
	return err
}

func (f *file) readRow(row []string) error {
	switch f.kind {
	case gpulog.Modeled:
		return f.readProfileRow(row)
	case gpulog.Tuned:
		return f.readTunedRow(row)
	}
	return f.readTraceRow(row)
}

// mayBeCut judges a last row that has no line end. A trace's passes for whole if its last cell is empty, or if an
// earlier row had the same key. Any other passes if it reaches the last column, which QUDA fills with a comment.
func (f *file) mayBeCut(line string) bool {
	row := splitCells(line)
	if f.kind != gpulog.ModeledTrace {
		return len(row) < len(f.columns)
	}
	if strings.HasSuffix(line, "\t") {
		return false
	}
	key, err := f.traceKey(row)
	return err != nil || !f.trace.keys[hashKey(key)]
}

// dateMark is in the first line of each of QUDA's files.
const dateMark = "# Last updated "

// readTitle takes what such a line says, and passes over any other. QUDA writes local time, with no zone.
func (f *file) readTitle(line string) {
	title, date, found := strings.Cut(line, dateMark)
	if !found {
		return
	}
	f.isTrace = splitCells(title)[0] == "trace"
	saved, err := time.ParseInLocation(time.ANSIC, strings.Trim(date, "\t \""), time.Local)
	if err == nil {
		f.saved = saved.UnixNano()
	}
}
