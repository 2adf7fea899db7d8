// Package dump writes records out, with no caps: as text, as JSON, or as a Perfetto timeline.
//
// Each record first becomes an entry, which has a name, times and fields. The formats know only
// entries. A kind of record needs no code here to be shown; kinds.go lists those that have some.
package dump

import (
	"bufio"
	"io"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Sink is a gpulog.Sink that must be closed, which reports any fault in writing.
type Sink interface {
	gpulog.Sink
	io.Closer
}

// newBuffer returns a writer that keeps its first error until Flush, so single writes need no check.
func newBuffer(w io.Writer) *bufio.Writer {
	return bufio.NewWriterSize(w, 64<<10)
}
