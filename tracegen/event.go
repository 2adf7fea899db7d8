package tracegen

import (
	"fmt"
	"math/bits"
)

// Event is something that the threads of one warp did together.
type Event struct {
	*Probe
	Block   [3]uint32 // the threads' blockIdx
	Width   int       // threads in the warp, active or not
	Threads []Thread  // those that were active, in order
}

// Thread is one thread's part in an event.
type Thread struct {
	Index uint32 // linear, in its block
	// Value is the address of an access or a range, 1 for a branch that was taken, or a number of FLOPs.
	Value uint64
	Bytes uint64 // of an access or a range
	Space Space  // of an access or a range

	digest uint32 // of the value, if the probe has one
}

// Space is a kind of memory. Each has its own addresses.
type Space uint8

// The spaces.
const (
	Global Space = iota
	Shared
	Local
)

// blockIndex is a thread block's place in the grid.
type blockIndex = [3]uint32

const warpSize = 32

// A probe's record is two words: the value, and an extent that has the space in its top byte, above the size.
const (
	recordWords = 2
	spaceShift  = 56
	sizeMask    = 1<<spaceShift - 1
	digestShift = 24 // a digest takes the size's upper bits
)

// maxAccessBytes bounds the work that one thread's access can cause.
const maxAccessBytes = 1024

// decode makes e the event of one of a probe's logs. It reuses the memory of e.Threads.
func (e *Event) decode(probe *Probe, log *heldLog) {
	e.Probe = probe
	e.Block = log.Block()
	e.Width = warpWidth(log)
	e.Threads = e.Threads[:0]

	isAccess := probe.isAccess()
	hasDigest := probe.hasDigest()
	var buffer [maxLogWords]uint64
	values, extents := log.columns(&buffer)
	lanes := log.Mask
	for i, value := range values {
		lane := bits.TrailingZeros32(lanes)
		lanes &= lanes - 1 // clears that lane's bit

		t := Thread{
			Index: uint32(log.FirstThread) + uint32(lane),
			Value: value,
			Bytes: extents[i] & sizeMask,
			Space: Space(extents[i] >> spaceShift),
		}
		if hasDigest {
			t.digest = uint32(t.Bytes >> digestShift)
			t.Bytes &= 1<<digestShift - 1
		}
		if isAccess {
			t.Bytes = min(max(t.Bytes, 1), maxAccessBytes)
		}
		e.Threads = append(e.Threads, t)
	}
}

// warpWidth returns the threads in a log's warp. A block's last warp may have fewer than warpSize.
func warpWidth(log *heldLog) int {
	inBlock := int(log.BlockSize[0]) * int(log.BlockSize[1]) * int(log.BlockSize[2])
	inWarp := min(warpSize, inBlock-int(log.FirstThread))
	return max(inWarp, log.Len())
}

// threadName names one of the event's threads, for a finding.
func (e *Event) threadName(t Thread) string {
	return fmt.Sprintf("block %d,%d,%d thread %d", e.Block[0], e.Block[1], e.Block[2], t.Index)
}
