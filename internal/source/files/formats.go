package files

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/limit"
	"github.com/gpuexporter/gpu-exporter/internal/source/chrometrace"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
)

// format is one kind of file.
type format struct {
	// name completes "it is not ..." in the error for a file of no known format. It is "" to be left out there.
	name string
	// recognize gets the first headBytes of a file, or all of a shorter one.
	recognize func(head []byte) bool
	// read delivers the records that are whole, and then returns the first fault with its line or offset.
	// It makes a gpulog.Process for them, and sets Exit in the last batch.
	read func(path string, in io.Reader, sink gpulog.Sink) error
}

// formats returns the table of formats. The first that recognizes a file reads it, so the strictest tests come first.
//
// To add a format, write a package beside quda with a Recognize and a Read of the types above, and add its row.
func (r *Reader) formats() []format {
	own := []format{
		{name: "a log file, a recording", recognize: startsWith(gpulog.Magic), read: readLog},
		{name: "a summary", recognize: startsWith(SummaryMark), read: r.readSummary},
	}
	ofOtherTools := []format{
		{name: "a JSON trace of PyTorch or JAX", recognize: chrometrace.Recognize, read: readChromeTrace},
		{name: "one of QUDA's tab-separated files", recognize: quda.Recognize, read: r.quda.Read},
	}
	return slices.Concat(own, foreignFormats, ofOtherTools)
}

// listNames returns "a, b, or c".
func listNames(formats []format) string {
	var names []string
	for _, f := range formats {
		if f.name != "" {
			names = append(names, f.name)
		}
	}
	last := len(names) - 1
	return strings.Join(names[:last], ", ") + ", or " + names[last]
}

func startsWith(prefix string) func(head []byte) bool {
	return func(head []byte) bool { return bytes.HasPrefix(head, []byte(prefix)) }
}

func readLog(_ string, in io.Reader, sink gpulog.Sink) error {
	return gpulog.Read(in, sink)
}

// SummaryMark starts a file that `--summary` wrote.
const SummaryMark = "# gpu-exporter summary"

const (
	maxSummaryBytes     = 32 << 20
	maxSummaryLineBytes = 64 << 10
)

func (r *Reader) readSummary(path string, in io.Reader, _ gpulog.Sink) error {
	if r.Summary == nil {
		return errors.New("it is a summary, which has no records: use `dump --format summary`")
	}
	return r.Summary(path, limit.Lines(limit.NewReader(in, maxSummaryBytes, "the summary"), maxSummaryLineBytes))
}

func readChromeTrace(_ string, in io.Reader, sink gpulog.Sink) error {
	return chrometrace.Read(in, sink)
}
