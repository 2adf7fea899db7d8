package wire

import (
	"sync/atomic"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// wasteFactor bounds the words that a reader checksums in vain, as a multiple of the words that it covers. It keeps a
// file that is full of false headers from starving the others.
const wasteFactor = 8

// Scan is one pass over part of a ring or a dictionary. A GPU's stores arrive in any order, so good frames can lie
// beyond a hole, which is a frame that is not finished yet, or never will be.
type Scan struct {
	// Reach is how many words past the last good frame to look for another.
	Reach uint64
	// Settled says that no writer is at work in the part. A hole is then damage, and its space can be freed.
	Settled bool
	// Filled says that frames were written right up to the part's end, so a hole there is damage too.
	Filled bool
	// Dictionary says that every frame is sealed as if at position 0.
	Dictionary bool

	// Free is the position before which everything has been delivered or given up.
	Free uint64
	// Holes and HoleBytes count what was given up.
	Holes, HoleBytes uint64

	ring     Ring
	pos, end uint64
	goodEnd  uint64 // of the last good frame
	begunEnd uint64 // of the last frame that has at least its header
	wasted   uint64 // words checksummed in vain
}

// NewScan starts a pass over the positions from start up to end.
func NewScan(ring Ring, start, end uint64) Scan {
	return Scan{Reach: ring.Size(), Free: start, ring: ring, pos: start, end: end, goodEnd: start, begunEnd: start}
}

// takenMark replaces the checksum of a frame that was delivered beyond a hole. It lives in the ring, so that a
// restarted reader does not deliver the frame again.
func takenMark(pos uint64, header frames.Header) uint64 {
	return ^frames.Checksum(pos+1, []uint64{uint64(header)})
}

// Next copies the next good frame into buffer and returns it, or nil at the end of the pass. It returns the same frame
// until Take, Leave or Pass moves on. A writer may be storing meanwhile, so only the copy is checked and used.
func (s *Scan) Next(buffer []uint64) []uint64 {
	for s.worthGoingOn() {
		header := frames.Header(atomic.LoadUint64(s.ring.Word(s.pos + 1)))
		sealedAt := s.pos
		if s.Dictionary {
			sealedAt = 0
		}
		if !header.Plausible(sealedAt, s.end-s.pos) {
			s.pos += frames.Alignment
			continue
		}
		if atomic.LoadUint64(s.ring.Word(s.pos)) == takenMark(s.pos, header) {
			s.Pass(header)
			continue
		}

		frame := buffer[:header.Words()]
		s.ring.Get(s.pos, frame)
		if frames.HeaderOf(frame) == header && frames.Intact(sealedAt, frame) {
			return frame
		}
		s.skipUnfinished(header)
	}

	if s.Settled {
		s.giveUp(s.writtenEnd())
	}
	return nil
}

func (s *Scan) worthGoingOn() bool {
	return s.pos < s.end && s.pos-s.goodEnd < s.Reach && s.wasted < wasteFactor*s.ring.Size()
}

// skipUnfinished moves on from a plausible header whose frame failed its checksum.
func (s *Scan) skipUnfinished(header frames.Header) {
	s.wasted += header.Words()

	// A logged value from an earlier lap can pass for a header by chance. So this counts as a frame that a writer
	// began only if the rest of the header is also what a GPU writes.
	if header.Kind() == frames.Log && header.Stream() == 0 {
		s.begunEnd = max(s.begunEnd, s.pos+header.Span())
	}
	s.pos += frames.Alignment
}

// writtenEnd returns how far writers are known to have got.
func (s *Scan) writtenEnd() uint64 {
	if s.Filled {
		return max(s.end, s.goodEnd)
	}
	return max(s.begunEnd, s.goodEnd)
}

// Take moves past the frame that Next returned, and sees to it that no later pass delivers it again.
func (s *Scan) Take(header frames.Header) {
	beyondHole := !s.Settled && s.pos != s.Free
	if beyondHole {
		atomic.StoreUint64(s.ring.Word(s.pos), takenMark(s.pos, header))
	}
	s.Pass(header)
}

// Leave moves past the frame that Next returned, and keeps it for a later pass.
func (s *Scan) Leave(header frames.Header) {
	s.pos += header.Span()
	s.goodEnd = s.pos
}

// Pass moves past the frame that Next returned, and frees it unless it lies beyond a hole. It writes nothing.
func (s *Scan) Pass(header frames.Header) {
	if s.Settled {
		s.giveUp(s.pos)
	}
	if s.Free == s.pos {
		s.Free += header.Span()
	}
	s.Leave(header)
}

// giveUp frees the space before end, and counts it as one hole.
func (s *Scan) giveUp(end uint64) {
	if end > s.Free {
		s.Holes++
		s.HoleBytes += (end - s.Free) * frames.WordBytes
		s.Free = end
	}
}
