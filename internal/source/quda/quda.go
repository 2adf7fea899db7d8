// Package quda reads the profiles, traces and tune caches that QUDA saves.
//
// All are tables with tabs between the columns, and a heading tells which kind a file is.
// Their times are what a kernel took when it was tuned, not measurements of the calls.
package quda

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/cespare/xxhash/v2"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/limit"
	"github.com/gpuexporter/gpu-exporter/internal/source/names"
)

// Recognize reports whether a file that starts with head is one of QUDA's.
func Recognize(head []byte) bool {
	return headingSyntax.Match(head) || spacedHeadingSyntax.Match(head)
}

// Reader reads files. Each trace of a run repeats the one before it, so a Reader passes over the
// rows that it has already seen in an earlier trace of the same series. Its zero value is ready to use.
type Reader struct {
	lastTraces map[string]traceSave // by series
}

// These are far more than QUDA's files take. Passing one ends the reading with an error.
const (
	maxLineBytes      = 64 << 10
	maxBytesWithNoRow = 4 << 20
	maxColumns        = 1024
	maxProfileRecords = 250000
)

const rowsInBatch = 1024

// Read delivers the rows that are whole, and then returns the first fault with its line.
func (r *Reader) Read(name string, in io.Reader, sink gpulog.Sink) error {
	process := gpulog.NewProcess(gpulog.Facts{"program": "quda"})
	f := &file{
		reader:  r,
		name:    name,
		in:      limit.NewReader(in, maxBytesWithNoRow, "a stretch with no good row"),
		sink:    sink,
		batch:   gpulog.Batch{Process: process},
		names:   names.NewTable(process, "kernels", names.Max),
		content: xxhash.New(),
	}

	fault := f.readLines()
	if f.columns == nil {
		return cmp.Or(fault, errors.New("no line names the columns"))
	}
	switch f.kind {
	case gpulog.Modeled:
		if err := f.endProfile(); err != nil && fault == nil {
			f.lost++
			fault = err
		}
	case gpulog.ModeledTrace:
		f.endTrace()
	}

	f.batch.Exit = gpulog.Clean
	f.deliver()
	return cmp.Or(fault, f.names.Err())
}

// file is one file on its way to a sink.
type file struct {
	reader *Reader
	name   string
	in     *limit.Reader // renewed by each good row
	sink   gpulog.Sink

	batch   gpulog.Batch
	lost    uint64 // lines with a fault since the last batch
	names   *names.Table
	content *xxhash.Digest // of the lines so far

	isTrace bool            // its first line says so
	saved   int64           // the date in its first line, in Unix nanoseconds, or 0
	columns columns         // nil until the heading has been read
	kind    gpulog.WorkKind // what the heading says that the rows are

	footer *footer // of a profile, once it has been read
	trace  trace   // of a trace
}

// add adds the record of a row of a trace or a tune cache. Those of a profile have to wait for its footer.
func (f *file) add(w gpulog.Work) {
	f.batch.Work = append(f.batch.Work, w)
	if len(f.batch.Work) >= rowsInBatch {
		f.deliver()
	}
}

func (f *file) deliver() {
	if facts := f.batch.Process.Facts; facts["session"] == "" {
		facts["session"] = f.session()
	}
	if f.lost > 0 {
		f.batch.Losses = append(f.batch.Losses, gpulog.Loss{Records: f.lost, Reason: gpulog.Damaged})
		f.lost = 0
	}
	f.sink.Consume(&f.batch)
	f.batch.Reset()
}

// session returns what the ids of the file's spans are derived from: its first lines, and where it lies. The times in
// it are modeled, so two runs that save in the same second can write the very same file.
func (f *file) session() string {
	if path, err := filepath.Abs(f.name); err == nil {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			_, _ = f.content.WriteString(resolved) // a hash never fails to write
		}
	}
	return fmt.Sprintf("%016x", f.content.Sum64())
}
