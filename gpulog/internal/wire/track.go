package wire

import (
	"sync/atomic"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// The layout of tracks.
const (
	TrackEntries = 2048 // the launches that a track remembers, which is more than a stream's queue holds
	MaxTracks    = 132  // in one log file
	// An entry has the id of its launch's counter below this bit. From it up, a launch with a marker after it has 1 more
	// than the microseconds from the track's epoch to the launch, and any other has 0.
	EntryTimeShift = 16
)

// Track is one stream's recent launches, and how far it has come. Launches are numbered from 1. Its entries follow it,
// with that of launch n at n modulo their number.
type Track struct {
	Launched atomic.Uint64 // the number of the last launch
	Finished atomic.Uint64 // of the last that the host knows to have finished; a marker may tell of a later one
	Marked   atomic.Uint64 // of the last with a marker after it
	// of the last launch when the driver last said that the stream was busy, and when it said so
	Busy   atomic.Uint64
	BusyAt atomic.Int64
	Epoch  int64
	Failed atomic.Uint32 // 1 once a fault has ended its context
	Device atomic.Uint32
	_      uint64

	// the reader's: the last launch, and the last that had finished, when it last looked
	SeenLaunched, SeenFinished atomic.Uint64
	// the reader's: when it last saw each of those change
	LaunchedAt, FinishedAt atomic.Int64
	Since                  atomic.Int64  // the reader's: since when the stream has had work and finished none, or 0
	Reported               atomic.Uint32 // the reader's: 1 once it has passed on the suspects of the fault
	_                      uint32
	_                      [2]uint64
}

// TrackAndEntries is a track as it lies in a segment.
type TrackAndEntries struct {
	Track
	Entries [TrackEntries]atomic.Uint64
	Stacks  [TrackEntries]uint16 // of the same launches; each is stored before its entry
}

// Failure is the last error of one sort that the driver gave.
type Failure struct {
	Time     atomic.Int64
	Bytes    atomic.Uint64 // that an allocation asked for
	Launches atomic.Uint64 // of all tracks by then
	Code     atomic.Uint32
	Device   atomic.Uint32
	Count    atomic.Uint32 // of such errors; raised last
	Reported atomic.Uint32 // the reader's: the count that it has passed on
}

// Markers is the page before a segment's tracks. In the first such segment, a device stores in word i the low bits of
// the number of a launch of track i, once that has finished.
type Markers [Page / 4]atomic.Uint32

// FirstTracks returns the page of markers and the first n tracks of a segment that holds tracks, or as many as fit.
func (s Segment) FirstTracks(n uint64) (*Markers, []TrackAndEntries) {
	memory := frames.Bytes(s.Dict)
	markers := frames.At[Markers](memory)
	n = min(n, uint64(len(memory)-Page)/uint64(unsafe.Sizeof(TrackAndEntries{})))
	if n == 0 {
		return markers, nil
	}
	return markers, unsafe.Slice(frames.At[TrackAndEntries](memory[Page:]), n)
}
