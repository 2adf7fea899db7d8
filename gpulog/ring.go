package gpulog

import "sync/atomic"

// ring is shared memory that holds frames. Its length is a power of two.
type ring []uint64

func (r ring) size() uint64            { return uint64(len(r)) }
func (r ring) word(pos uint64) *uint64 { return &r[pos&(r.size()-1)] }

func (r ring) get(pos uint64, frame []uint64) {
	copy(frame[copy(frame, r[pos&(r.size()-1):]):], r)
}

func (r ring) put(pos uint64, frame []uint64) {
	copy(r, frame[copy(r[pos&(r.size()-1):], frame):])
}

// takenMark replaces the checksum of a frame that was delivered beyond a hole. It lives in the
// ring so that a restarted reader does not deliver the frame again.
func takenMark(pos uint64, h header) uint64 { return ^checksum(pos+1, []uint64{uint64(h)}) }

// scan is one pass over part of a ring.
type scan struct {
	ring     ring
	pos, end uint64
	reach    uint64 // how far past the last good frame to look for another
	settled  bool   // no writer is at work before end, so a hole is damage and can be freed
	entries  bool   // it is a dictionary, whose frames are all sealed as if at position 0
	filled   bool   // frames were written right up to end

	free   uint64 // everything before it has been delivered or given up
	good   uint64 // the end of the last good frame
	begun  uint64 // the end of the last frame that has at least its header
	wasted uint64 // words checked in vain
	lost   Loss
}

func newScan(r ring, from, to uint64) scan {
	return scan{ring: r, pos: from, end: to, reach: r.size(), free: from, good: from, begun: from, lost: Loss{Reason: Damaged}}
}

// next copies the next good frame into buf and returns it, or nil at the end of the pass.
// The writer may be storing meanwhile, so only the copy is checked and used.
func (s *scan) next(buf []uint64) []uint64 {
	// The limit on waste keeps a ring full of false headers from starving other files.
	for s.pos < s.end && s.pos-s.good < s.reach && s.wasted < 8*s.ring.size() {
		h := header(atomic.LoadUint64(s.ring.word(s.pos + 1)))
		sealed := s.pos
		if s.entries {
			sealed = 0
		}
		if h.plausible(sealed, s.end-s.pos) {
			frame := buf[:h.words()]
			if atomic.LoadUint64(s.ring.word(s.pos)) == takenMark(s.pos, h) {
				s.pass(h)
				continue
			}
			s.ring.get(s.pos, frame)
			if header(frame[1]) == h && intact(sealed, frame) {
				return frame
			}
			if s.wasted += h.words(); h.kind() == logFrame && h.stream() == 0 { // old values can look like less
				s.begun = max(s.begun, s.pos+h.span())
			}
		}
		s.pos += frameAlign
	}
	if s.settled {
		if s.filled {
			s.begun = s.end
		}
		s.giveUp(max(s.begun, s.good))
	}
	return nil
}

// take moves past the frame that next returned, which is not to be delivered again.
func (s *scan) take(frame []uint64) {
	h := header(frame[1])
	if !s.settled && s.pos != s.free {
		atomic.StoreUint64(s.ring.word(s.pos), takenMark(s.pos, h))
	}
	s.pass(h)
}

// leave moves past the frame that next returned, and keeps it for a later pass.
func (s *scan) leave(frame []uint64) {
	s.pos += header(frame[1]).span()
	s.good = s.pos
}

func (s *scan) pass(h header) {
	if s.settled {
		s.giveUp(s.pos)
	}
	if s.free == s.pos {
		s.free += h.span()
	}
	s.pos += h.span()
	s.good = s.pos
}

func (s *scan) giveUp(to uint64) {
	if to > s.free {
		s.lost.Records++
		s.lost.Bytes += (to - s.free) * 8
		s.free = to
	}
}
