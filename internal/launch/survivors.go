package launch

import (
	"fmt"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// mostNamed is how many survivors a warning names.
const mostNamed = 8

// Survivors passes batches on to a sink, and notes the processes that still ran at the last drain.
type Survivors struct {
	Sink gpulog.Sink

	names []string
	count int
}

// Consume implements gpulog.Sink.
func (s *Survivors) Consume(b *gpulog.Batch) {
	if b.Exit == gpulog.Detached {
		s.count++
		if s.count <= mostNamed {
			s.names = append(s.names, fmt.Sprintf("%s (pid %s)", b.Process.Workload(), b.Process.Facts["pid"]))
		}
	}
	s.Sink.Consume(b)
}

// Warning returns a sentence that names them, or "" if there are none.
func (s *Survivors) Warning() string {
	if s.count == 0 {
		return ""
	}
	names := strings.Join(s.names, ", ")
	if s.count > mostNamed {
		names += fmt.Sprintf(" and %d more", s.count-mostNamed)
	}
	return "still running after the command ended, and counted only up to now: " + names +
		"; have the command wait for its workers"
}
