package wire

import (
	"errors"
	"math/bits"
	"sync/atomic"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// Control is the start of a segment's first page, and the twin of gpulog_control in gpulog/format.h.
// A GPU writes whole sectors, so each writer has cache lines of its own.
type Control struct {
	DictBytes, RingBytes uint64
	Counters             atomic.Uint64 // how many are ready, in a segment that has counters in place of a dictionary
	Tracks               atomic.Uint64 // likewise, in one that has tracks
	_                    [12]uint64
	Head, DictHead       atomic.Uint64 // in the host's segments only; stored after the frames before them
	_                    [14]uint64
	Dropped              [16]atomic.Uint64 // records, by reason
	Tail                 atomic.Uint64     // the reader's: space before it is free
	_                    [15]uint64
	Reported             [16]atomic.Uint64 // the reader's: how much of Dropped it has passed on
	AnchorClock          uint64            // the producer's own: where a kernel leaves the device's clock
}

// Segment is a view of part of a log file: a control page, a dictionary and a ring.
type Segment struct {
	*Control
	Dict, Ring Ring
}

// SegmentBytes returns the length of a segment.
func SegmentBytes(dictBytes, ringBytes uint64) uint64 { return Page + dictBytes + ringBytes }

// ValidSize reports whether a dictionary or a ring may have the given bytes.
func ValidSize(bytes, limit uint64) bool {
	return bits.OnesCount64(bytes) == 1 && bytes >= Page && bytes <= limit
}

// NewSegment lays a segment out at the start of zeroed memory, which must be long enough.
func NewSegment(memory []byte, dictBytes, ringBytes uint64) Segment {
	segment := segmentAt(memory, dictBytes, ringBytes)
	segment.DictBytes = dictBytes
	segment.RingBytes = ringBytes
	return segment
}

func segmentAt(memory []byte, dictBytes, ringBytes uint64) Segment {
	return Segment{
		Control: frames.At[Control](memory),
		Dict:    frames.Words(memory[Page:][:dictBytes]),
		Ring:    frames.Words(memory[Page+dictBytes:][:ringBytes]),
	}
}

var errSegment = errors.New("a segment's size is corrupt, or the file was cut")

// CutSegment returns the segment at the start of memory, and the memory after it.
func CutSegment(memory []byte) (Segment, []byte, error) {
	if len(memory) < Page {
		return Segment{}, nil, errSegment
	}

	// Each size is read once, because the producer could change it after the check.
	control := frames.At[Control](memory)
	dictBytes := control.DictBytes
	ringBytes := control.RingBytes
	length := SegmentBytes(dictBytes, ringBytes)
	if !ValidSize(dictBytes, MaxDictBytes) || !ValidSize(ringBytes, MaxRingBytes) || length > uint64(len(memory)) {
		return Segment{}, nil, errSegment
	}
	return segmentAt(memory, dictBytes, ringBytes), memory[length:], nil
}

// Ring is shared memory that holds frames. Its length is a power of two, and positions wrap around it.
type Ring []uint64

// Size returns the ring's length in words.
func (r Ring) Size() uint64 { return uint64(len(r)) }

func (r Ring) index(pos uint64) uint64 { return pos & (r.Size() - 1) }

// Word returns the word at pos.
func (r Ring) Word(pos uint64) *uint64 { return &r[r.index(pos)] }

// Get fills frame with the words from pos on.
func (r Ring) Get(pos uint64, frame []uint64) {
	beforeWrap := copy(frame, r[r.index(pos):])
	copy(frame[beforeWrap:], r)
}

// Put stores frame from pos on.
func (r Ring) Put(pos uint64, frame []uint64) {
	beforeWrap := copy(r[r.index(pos):], frame)
	copy(r, frame[beforeWrap:])
}
