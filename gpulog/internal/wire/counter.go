package wire

import (
	"sync/atomic"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// Counter counts the launches of a graph, or in one stream those of a kernel or the copies in one direction at one
// class of size. Failed launches and launches into a capture are not counted.
type Counter struct {
	Launches, Bytes atomic.Uint64 // made under light timers; they only grow
	// made under exact timers; those that fail are taken off again
	Awaited, AwaitedBytes atomic.Int64
	// the reader's: how much of the first two it has passed on
	ReportedLaunches, ReportedBytes atomic.Uint64

	ID        uint32 // from 1, across the segments of a file
	Name      uint32 `gpulog:"name"`
	Graph     uint32 // the graph that it counts, or 0
	Kind      uint8  // of work
	Device    uint8
	Direction uint8 // of a copy
	Pageable  uint8 // likewise

	// of the awaited launches, those whose records have been written
	Recorded, RecordedBytes atomic.Int64
	// the same, once the ring's head has reached the header's frame_end
	Recording, RecordingBytes atomic.Int64
	_                         [4]uint64
}

// FirstCounters returns the first n counters of a segment that holds counters, or as many as it has room for.
func (s Segment) FirstCounters(n uint64) []Counter {
	const counterWords = uint64(unsafe.Sizeof(Counter{})) / frames.WordBytes
	first := frames.At[Counter](frames.Bytes(s.Dict))
	return unsafe.Slice(first, min(n, s.Dict.Size()/counterWords))
}
