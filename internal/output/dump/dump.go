// Package dump writes records out, with no caps: as text, as JSON, or as a Perfetto timeline.
//
// Each record, stall and crash first becomes an entry, which has a name, times and fields. The formats
// know only entries. A kind of record needs no code here to be shown; kinds.go lists those that have some.
package dump

import (
	"bufio"
	"io"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
)

// Sink is a gpulog.Sink that must be closed, which reports any fault in writing.
type Sink interface {
	gpulog.Sink
	io.Closer
}

// format writes entries.
type format interface {
	// writerFor returns the function that takes a batch's entries. An entry is valid only during that call.
	writerFor(b *gpulog.Batch) func(*entry)
	io.Closer
}

// sink hands a format the entries of each batch, and of the findings on it.
type sink struct {
	*analysis.Output
	format      format
	standstills map[*gpulog.Process]standstills
}

func newSink(f format) Sink {
	s := &sink{format: f, standstills: map[*gpulog.Process]standstills{}}
	s.Output = analysis.NewOutput(analysis.Options{}, 0, s.read)
	return s
}

func (s *sink) read(b *gpulog.Batch, found *analysis.Findings) {
	write := s.format.writerFor(b)
	e := &entry{stackLines: found.Lines}
	describeRecords(b, e, write)

	if len(b.Unfinished) > 0 && s.standstills[b.Process] == nil {
		s.standstills[b.Process] = standstills{}
	}
	s.standstills[b.Process].describe(b, e, write)
	describeIncidents(b, found, e, write)

	if b.Exit == gpulog.Unclean {
		e.reset("exit", b.Exit.String(), b.Time)
		write(e)
	}
	if b.Exit != gpulog.Running {
		delete(s.standstills, b.Process)
	}
}

func (s *sink) Close() error {
	analysis.Release(s.Output)
	return s.format.Close()
}

// newBuffer returns a writer that keeps its first error until Flush, so single writes need no check.
func newBuffer(w io.Writer) *bufio.Writer {
	return bufio.NewWriterSize(w, 64<<10)
}
