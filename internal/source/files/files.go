// Package files reads a file of any supported format into a sink. It tells the formats apart by content,
// and deals with gzip and byte-order marks for all of them.
//
// formats.go has the table of formats, and foreign.go that of files that are only named.
package files

import (
	"errors"
	"fmt"
	"io"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Reader reads files one after another. Its zero value is ready to use.
type Reader struct {
	// Progress, if set, is told how many bytes of a file have been read.
	Progress func(path string, done, size int64)
	// Summary, if set, takes the files that `--summary` wrote, which hold totals and no records.
	Summary func(path string, in io.Reader) error

	quda quda.Reader // remembers the rows of earlier traces
}

// headBytes is how much of a file's start a format gets to recognize it by.
const headBytes = 4096

// Read delivers what is whole in a file, or in standard input for "-". Its error names the file.
func (r *Reader) Read(path string, sink gpulog.Sink) error {
	if err := r.read(path, sink); err != nil {
		return fmt.Errorf("%s: %w", text.Printable(path), err)
	}
	return nil
}

func (r *Reader) read(path string, sink gpulog.Sink) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer closeFile(file)

	g := newGuard(sink)
	if isPlainLog(file) {
		return g.finish(gpulog.Read(file, g))
	}
	stored := r.withProgress(path, file, &g.stored)
	return explainGzip(g.finish(r.readContent(path, stored, g)))
}

func (r *Reader) readContent(path string, stored io.Reader, g *guard) error {
	in, err := decode(stored)
	if err != nil {
		return reportCut(err, g)
	}

	// Even if reading fails within the head, the format's reader can deliver what came before.
	head, err := in.Peek(headBytes)
	if gpulog.IsRecording(head) {
		g.perByte = perByteOfRecording
	}
	for _, f := range r.formats() {
		if f.recognize(head) {
			return f.read(path, g.watch(in), g)
		}
	}

	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return reportCut(err, g)
	case len(head) == 0:
		return errors.New("it is empty")
	}
	return errors.New("it is not " + listNames(r.formats()))
}

// reportCut takes an error that came before a file's format was known. If the file is cut there, the sink gets a loss.
func reportCut(err error, sink gpulog.Sink) error {
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	sink.Consume(gpulog.CutBatch(gpulog.NewProcess(gpulog.Facts{})))
	return errors.New("it is cut before its first record")
}
