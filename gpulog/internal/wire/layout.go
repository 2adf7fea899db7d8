// Package wire lays frames out in log files and recordings, and finds them there again. It deals in bytes only, and
// knows nothing of what records mean. docs/format.md specifies the layout.
package wire

import (
	"errors"
	"fmt"
	"sync/atomic"
)

// Magic starts every log file and recording.
const Magic = "GPULOG\x00\x1a"

// The format's version and limits.
const (
	Version      = 1         // the newest that is read, and the one that is written
	Page         = 4096      // bytes
	MaxSegments  = 64        // in one log file
	MaxRingBytes = 256 << 20 // in one segment
	MaxDictBytes = 16 << 20  // in one segment
)

// Preamble starts both a log file and a recording.
type Preamble struct {
	Magic     [8]byte
	Version   uint32
	Recording uint32 // 1 in a recording, and 0 in a log file
	_         [2]uint64
}

// NewPreamble returns the preamble of a log file.
func NewPreamble() Preamble { return Preamble{Magic: [8]byte([]byte(Magic)), Version: Version} }

// ErrFormat reports a file that is neither a log nor a recording.
var ErrFormat = errors.New("not a log file or a recording")

// Check says why this release cannot read the file, if it cannot.
func (p *Preamble) Check() error {
	if string(p.Magic[:]) != Magic {
		return ErrFormat
	}
	if p.Version > Version {
		return fmt.Errorf("its format version is %d and this gpu-exporter reads up to %d: upgrade gpu-exporter",
			p.Version, Version)
	}
	return nil
}

// Header is the start of a log file's first page. The producer writes all but its bytes 64 to 127.
type Header struct {
	Preamble Preamble
	Segments atomic.Uint32 // how many are ready
	Closed   atomic.Uint32 // 1 while no record is outstanding, so that an end is clean however it comes
	Capture  atomic.Uint32 // the state of the kernel timers
	Light    atomic.Uint32 // 1 while CUDA's timers are light
	// where in the host's ring the frame ends that the counters' recording fields have, or 0 while they are being raised
	FrameEnd atomic.Uint64
	Stalled  atomic.Uint32 // as in a status
	_        uint32
	Level    atomic.Uint32 // one more than the threshold that the control command asks for, or 0
	Pause    atomic.Uint32 // what the control command asks of the kernel timers, or 0
	Read     atomic.Uint32 // 1 once a reader has come
	// how long an exact request lasts, or 0 for good; stored before the request
	RequestMillis atomic.Uint32
	_             [6]uint64

	Followed         atomic.Uint32 // 1 if the rest holds, and streams get tracks
	Waiting          atomic.Uint32 // threads that are in a call which waits for a device
	Exited, ExitCode atomic.Uint32 // as in a progress
	// as in a progress
	Measured, CPU atomic.Int64
	Written       atomic.Uint64
	Fault         Failure       // that ended a context
	Allocation    Failure       // that failed
	Stack         atomic.Uint32 // as in a progress
	_             uint32
}

// The requests in a header's Pause.
const (
	ResumeRequest = 1
	PauseRequest  = 2
	LightRequest  = 3 // it also resumes
	ExactRequest  = 4 // likewise
)
