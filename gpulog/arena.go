package gpulog

import "github.com/gpuexporter/gpu-exporter/internal/frames"

// batchWords is how many words of frames make a batch full. It keeps a batch within the processor's cache.
const batchWords = 16 << 10

// arena is a batch that is being filled, with the copied frames that its logs point into.
// Processes that are read in turn share one.
type arena struct {
	Batch
	kept    []uint64 // frames that the batch points into
	decoded int      // words of all frames in the batch
}

func newArena() *arena { return &arena{kept: make([]uint64, 0, batchWords+frames.MaxWords)} }

// spare returns room for one more frame. The next frame overwrites it, unless it is kept.
func (a *arena) spare() []uint64 { return a.kept[len(a.kept):cap(a.kept)] }

// keep holds on to the frame in the spare room until the batch has been delivered.
func (a *arena) keep(frame []uint64) { a.kept = a.kept[:len(a.kept)+len(frame)] }

func (a *arena) full() bool { return a.decoded >= batchWords }

// forgetFrames frees the frames of a batch that was delivered, or came out empty.
func (a *arena) forgetFrames() {
	a.kept = a.kept[:0]
	a.decoded = 0
}

// lose adds a loss to the batch, unless it is of no records.
func (a *arena) lose(loss Loss) {
	if loss.Records > 0 {
		a.Losses = append(a.Losses, loss)
	}
}

func (a *arena) loseFrame(frame []uint64, reason Reason) {
	a.lose(Loss{Records: 1, Bytes: uint64(len(frame)) * frames.WordBytes, Reason: reason})
}
