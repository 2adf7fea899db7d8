// Package files reads any supported file into a sink.
package files

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/source/torchtrace"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Reader reads files one after another.
type Reader struct {
	// Dates asks for true dates where that takes a second pass, as in some PyTorch traces.
	Dates bool
	// Progress, if set, is told how many bytes of a file have been read.
	Progress func(path string, done, size int64)
	// Summary, if set, takes the files that `--summary` wrote, which hold totals and no records.
	Summary func(path string, in io.Reader) error

	quda quda.Reader
}

// SummaryMark starts a file that `--summary` wrote.
const SummaryMark = "# gpu-exporter summary"

type format struct {
	recognize func(head []byte) bool
	read      func(r *Reader, path string, in io.Reader, sink gpulog.Sink) error
}

func startsWith(prefix string) func([]byte) bool {
	return func(head []byte) bool { return bytes.HasPrefix(head, []byte(prefix)) }
}

var formats = []format{
	{startsWith(gpulog.Magic), func(_ *Reader, _ string, in io.Reader, sink gpulog.Sink) error { return gpulog.Read(in, sink) }},
	{startsWith(SummaryMark), (*Reader).readSummary},
	{torchtrace.Recognize, (*Reader).readTrace},
	{quda.Recognize, func(r *Reader, path string, in io.Reader, sink gpulog.Sink) error { return r.quda.Read(path, in, sink) }},
}

// Read delivers what is whole in a file, or in standard input for "-". Its error names the file.
func (r *Reader) Read(path string, sink gpulog.Sink) error {
	err := r.open(path, func(in *bufio.Reader) error {
		head, err := in.Peek(4096)
		for _, f := range formats {
			if f.recognize(head) {
				return f.read(r, path, in, sink)
			}
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		} else if len(head) == 0 {
			return errors.New("it is empty")
		}
		return errors.New("it is not a log file, a recording, a PyTorch profiler trace, or one of QUDA's tab-separated files")
	})
	if err != nil {
		return fmt.Errorf("%s: %w", text.Printable(path), err)
	}
	return nil
}

// open passes on a file's content, unpacked and without a byte-order mark.
func (r *Reader) open(path string, use func(*bufio.Reader) error) (err error) {
	file := os.Stdin
	if path != "-" {
		if file, err = os.Open(path); err != nil {
			return errors.Unwrap(err)
		}
		defer func() { _ = file.Close() }()
	}
	counted := &counter{Reader: file, report: func(int64) {}}
	if info, err := file.Stat(); err == nil && r.Progress != nil {
		counted.report = func(done int64) { r.Progress(path, done, info.Size()) }
	}
	in := bufio.NewReaderSize(counted, 64<<10)
	if head, _ := in.Peek(2); string(head) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return err
		}
		in = bufio.NewReaderSize(unpacked, 64<<10)
	}
	if head, _ := in.Peek(1); len(head) == 1 && head[0] >= 0xef { // only a byte-order mark starts so
		in = bufio.NewReaderSize(text.Reader(in), 64<<10)
	}
	return use(in)
}

func (r *Reader) readSummary(path string, in io.Reader, _ gpulog.Sink) error {
	if r.Summary == nil {
		return errors.New("it is a summary, which has no records: use `dump --format summary`")
	}
	return r.Summary(path, in)
}

func (r *Reader) readTrace(path string, in io.Reader, sink gpulog.Sink) error {
	var base int64
	if info, err := os.Stat(path); r.Dates && err == nil && info.Mode().IsRegular() {
		_ = r.open(path, func(again *bufio.Reader) error { base = torchtrace.Base(again); return nil })
	}
	return torchtrace.Read(path, in, base, sink)
}

type counter struct {
	io.Reader
	done   int64
	report func(int64)
}

func (c *counter) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.done += int64(n)
	c.report(c.done)
	return n, err
}
