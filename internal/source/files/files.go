// Package files reads a file of any supported format into a sink. It tells the formats apart by content,
// and deals with gzip and byte-order marks for all of them.
//
// formats.go has the table of formats.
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
	// Dates asks for true dates where that takes a second pass, as in some PyTorch traces.
	Dates bool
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
	in, err := r.open(path)
	if err != nil {
		return err
	}
	defer in.close()

	// Even if reading fails within the head, the format's reader can deliver what came before.
	head, err := in.Peek(headBytes)
	for _, f := range r.formats() {
		if f.recognize(head) {
			return f.read(path, in.Reader, sink)
		}
	}

	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case len(head) == 0:
		return errors.New("it is empty")
	}
	return errors.New("it is not " + listNames(r.formats()))
}
