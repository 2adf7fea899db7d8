package gpulog

import "time"

// lookahead is how many words past a device ring's last good frame an ordinary pass looks.
// Every sweepEvery-th pass looks at the whole lap, since a trap can leave a longer hole.
const (
	lookahead  = 2 * maxFrameWords
	sweepEvery = 16
)

// heartbeat is how often a quiet process gives an empty batch, by which sinks keep time.
const heartbeat = 500 * time.Millisecond

// logFile reads the memory of one log file, any of which may be garbage and may change under it.
type logFile struct {
	*decoder
	header   *fileHeader
	segments []segment
	dictPos  [maxSegments]uint64
	passes   int
	last     Status
	now      func() int64
}

func wallClock() int64 { return time.Now().UnixNano() }

// view points the reader at the file's memory, again whenever that has grown. On an error the
// segments before the faulty one are still read.
func (f *logFile) view(memory []byte) error {
	f.segments = f.segments[:0]
	if len(memory) < page {
		return ErrFormat
	}
	f.header, memory = at[fileHeader](memory), memory[page:]
	if err := f.header.check(); err != nil {
		return err
	}
	for range max(1, min(f.header.Segments.Load(), maxSegments)) {
		s, n, err := carve(memory)
		if err != nil {
			return err
		}
		f.segments, memory = append(f.segments, s), memory[n:]
	}
	return nil
}

// pass is one read of a log file.
type pass struct {
	*logFile
	arena *arena
	sink  Sink
	final bool // no writer is left
}

// drain delivers at most one lap of each ring, and returns the largest share of a ring that it
// found in use. An exit other than Running makes it the last pass.
func (f *logFile) drain(a *arena, sink Sink, exit Exit) (fill float64) {
	p, began := pass{f, a, sink, exit == Clean || exit == Unclean}, f.now()
	// A kernel's lines and drops come before its record. Taking the host's head first and reading
	// that ring last delivers them in the same order.
	host := f.segments[0]
	head := host.Head.Load()
	p.dictionary(0)
	for _, s := range f.segments {
		for reason := range Damaged {
			if n, seen := s.Dropped[reason].Load(), s.Reported[reason].Load(); n > seen {
				s.Reported[reason].Store(n)
				a.lose(Loss{Records: n - seen, Reason: reason})
			}
		}
	}
	for i, s := range f.segments[1:] {
		tail := s.Tail.Load() &^ (frameAlign - 1)
		sc := newScan(s.ring, tail, tail+s.ring.size())
		if sc.settled = p.final; exit == Running && f.passes%sweepEvery != 0 {
			sc.reach = lookahead
		}
		fill = max(fill, p.records(i+1, &sc))
	}
	tail := host.Tail.Load() &^ (frameAlign - 1)
	sc := newScan(host.ring, tail, tail+min(head-tail, host.ring.size()))
	sc.settled, sc.filled = true, head-tail <= host.ring.size()
	fill = max(fill, p.records(0, &sc))

	if status := p.status(exit); !a.empty() || exit != Running || status.Capture != f.last.Capture ||
		time.Duration(status.Time-f.last.Time).Abs() >= heartbeat {
		f.deliver(a, status, sink)
		f.last = status
	}
	a.words, a.taken = a.words[:0], 0
	f.passes, f.last.Since = f.passes+1, began
	return fill
}

func (p *pass) status(exit Exit) Status {
	return Status{Time: p.now(), Since: p.last.Since, Capture: Capture(p.header.Capture.Load() % uint32(Captures)), Exit: exit}
}

// records delivers the frames of segment i's ring and frees their space.
func (p *pass) records(i int, sc *scan) (fill float64) {
	s, a, from, looked := p.segments[i], p.arena, sc.pos, false
	for frame := sc.next(a.spare()); frame != nil; frame = sc.next(a.spare()) {
		if !p.knows(frame) {
			if !looked { // the entry may have come since; reading it overwrites frame
				looked = true
				p.dictionary(i)
				continue
			}
			if !sc.settled {
				sc.leave(frame)
				continue
			}
		}
		sc.take(frame)
		if p.decode(a, frame); a.full() {
			s.Tail.Store(sc.free)
			p.deliver(a, p.status(Running), p.sink)
		}
	}
	a.lose(sc.lost)
	if sc.free == from {
		return 0
	}
	s.Tail.Store(sc.free)
	return float64(sc.free-from) / float64(s.ring.size())
}

// dictionary reads segment i's new entries.
func (p *pass) dictionary(i int) {
	s := p.segments[i]
	sc := newScan(s.dict, p.dictPos[i], s.dict.size())
	if sc.entries = true; i == 0 {
		sc.end, sc.settled, sc.filled = min(sc.end, s.DictHead.Load()&^(frameAlign-1)), true, true
	}
	for frame := sc.next(p.arena.spare()); frame != nil; frame = sc.next(p.arena.spare()) {
		h := header(frame[1])
		if h.kind() <= siteFrame && !p.entry(h.kind(), frame[frameHead:]) {
			sc.lost.Records++
		}
		sc.pass(h)
	}
	p.arena.lose(sc.lost)
	p.dictPos[i] = sc.free
}

// exit says how a process that is no longer running ended.
func (f *logFile) exit() Exit {
	if f.header.Closed.Load() != 0 {
		return Clean
	}
	return Unclean
}
