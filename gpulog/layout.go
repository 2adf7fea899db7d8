package gpulog

import (
	"errors"
	"fmt"
	"math/bits"
	"sync/atomic"
	"unsafe"
)

const (
	// Version is the newest format version that this package reads, and the one that it writes.
	Version = 1
	// Magic starts every log file and recording.
	Magic = "GPULOG\x00\x1a"
	// Extension ends the name of a log file.
	Extension = ".gpulog"

	page         = 4096
	maxSegments  = 64
	maxRingBytes = 256 << 20
	maxDictBytes = 16 << 20
)

// preamble starts both kinds of file.
type preamble struct {
	Magic     [8]byte
	Version   uint32
	Recording uint32
	_         [2]uint64
}

// ErrFormat reports a file that is neither a log nor a recording.
var ErrFormat = errors.New("not a log file or a recording")

func (p *preamble) check() error {
	switch {
	case string(p.Magic[:]) != Magic:
		return ErrFormat
	case p.Version > Version:
		return fmt.Errorf("its format version is %d and this gpu-exporter reads up to %d: upgrade gpu-exporter", p.Version, Version)
	}
	return nil
}

// fileHeader is the first page of a log file.
type fileHeader struct {
	preamble
	Segments atomic.Uint32 // stored after the segment is ready
	Closed   atomic.Uint32
	Capture  atomic.Uint32
	_        [5]uint32
	// Others write the rest.
	Level atomic.Uint32 // one more than the threshold asked for, or 0
	Pause atomic.Uint32 // 1 asks to resume and 2 to pause
	Read  atomic.Uint32 // a reader has come
}

// control is the first page of a segment. A GPU writes whole sectors, so each writer has its own lines.
type control struct {
	DictBytes, RingBytes uint64
	_                    [14]uint64
	Head, DictHead       atomic.Uint64 // host segment only; stored after the frames before them
	_                    [14]uint64
	Dropped              [16]atomic.Uint64 // by Reason
	Tail                 atomic.Uint64     // the reader's: space before it is free
	_                    [15]uint64
	Reported             [16]atomic.Uint64 // the reader's: how much of Dropped it has passed on
}

// segment is a view of mapped memory: a control page, a dictionary and a ring.
type segment struct {
	*control
	dict, ring ring
}

func at[T any](memory []byte) *T { return (*T)(unsafe.Pointer(unsafe.SliceData(memory))) }

var errSegment = errors.New("a segment's size is corrupt, or the file was cut")

// carve returns the segment at the start of memory, and its length.
func carve(memory []byte) (segment, int, error) {
	if len(memory) < page {
		return segment{}, 0, errSegment
	}
	c := at[control](memory)
	dict, size := c.DictBytes, c.RingBytes // read once: the producer could change them
	if !validSize(dict, maxDictBytes) || !validSize(size, maxRingBytes) || page+dict+size > uint64(len(memory)) {
		return segment{}, 0, errSegment
	}
	return segment{c, asWords(memory[page:][:dict]), asWords(memory[page+dict:][:size])}, int(page + dict + size), nil
}

func validSize(n, limit uint64) bool { return bits.OnesCount64(n) == 1 && n >= page && n <= limit }
