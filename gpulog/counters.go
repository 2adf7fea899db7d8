package gpulog

import (
	"sync/atomic"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
)

const (
	// countEvery is the least time between two readings of a process's counters. At the default interval, that makes it
	// every second pass over a busy process, and every pass over an idle one: 200 ms either way.
	countEvery = 150 * time.Millisecond
	// maxCounters bounds the time that a reading takes, and the estimator's memory.
	maxCounters = 1 << 18
	// countWords is what a Count adds to the size of a batch.
	countWords = 5
)

// counterReader is what a logFile keeps in order to read its launch counters.
type counterReader struct {
	ready  [wire.MaxSegments]uint64 // by segment, how many counters are known to have their names in the dictionary
	readAt int64
}

// hasCounters tells a segment of counters from one with a dictionary and a ring.
func (p *pass) hasCounters(index int) bool {
	return index != hostSegment && p.segments[index].Counters.Load() != 0
}

// findCounters comes before the dictionary is read. A producer enters a name before the counter that has it, so the
// counters found here get their names, unless those are in a segment that is not mapped yet.
func (p *pass) findCounters() {
	var ready [wire.MaxSegments]uint64
	for i := hostSegment + 1; i < len(p.segments); i++ {
		ready[i] = p.segments[i].Counters.Load()
	}
	if p.exit.ended() || int(p.header.Segments.Load()) <= len(p.segments) {
		p.counters.ready = ready
	}
}

// readCounters adds to the batch what the counters have gained since any reader last read them, if that is due.
func (p *pass) readCounters(now int64) {
	if p.exit == Running && time.Duration(now-p.counters.readAt).Abs() < countEvery {
		return
	}
	p.counters.readAt = now

	left := uint64(maxCounters)
	for index, segment := range p.segments {
		ready := p.counters.ready[index]
		counters := segment.FirstCounters(min(ready, left))
		left -= uint64(len(counters))
		for i := range counters {
			p.readCounter(&counters[i])
		}
		if uint64(len(counters)) < ready && p.exit.ended() {
			p.arena.lose(Loss{Records: 1, Reason: Damaged})
		}
	}
}

func (p *pass) readCounter(c *wire.Counter) {
	launches := takeGain(&c.Launches, &c.ReportedLaunches)
	bytes := takeGain(&c.Bytes, &c.ReportedBytes)
	if launches > 0 || bytes > 0 {
		p.addCount(c, Count{Launches: launches, Bytes: bytes})
	}

	if p.exit.ended() { // until then, the records of awaited launches may still come
		p.readUnrecorded(c)
	}
}

// readUnrecorded adds the launches under exact timers whose records never came.
func (p *pass) readUnrecorded(c *wire.Counter) {
	recorded := c.Recorded.Load()
	recordedBytes := c.RecordedBytes.Load()
	if p.wroteLastFrame() { // the process may have died before it could confirm that
		recorded = c.Recording.Load()
		recordedBytes = c.RecordingBytes.Load()
	}
	if c.Awaited.Load() <= recorded {
		return
	}

	launches := c.Awaited.Swap(recorded) - recorded
	bytes := c.AwaitedBytes.Swap(recordedBytes) - recordedBytes
	p.addCount(c, Count{Launches: uint64(launches), Bytes: uint64(max(0, bytes)), Awaited: 1})
}

func (p *pass) wroteLastFrame() bool {
	end := p.header.FrameEnd.Load()
	return end != 0 && p.hostHead() >= end
}

// takeGain returns how far a producer's total is past what readers have reported of it, and marks that as reported.
func takeGain(total, reported *atomic.Uint64) uint64 {
	now := total.Load()
	before := reported.Load()
	if now <= before {
		return 0
	}
	reported.Store(now)
	return now - before
}

// addCount adds a count to the batch, with the description of its counter.
func (p *pass) addCount(c *wire.Counter, count Count) {
	count.Counter = c.ID
	count.Name = c.Name
	count.Graph = c.Graph
	count.Kind = WorkKind(c.Kind)
	count.Device = c.Device
	count.Direction = Direction(c.Direction)
	count.Pageable = c.Pageable

	a := p.arena
	if count.valid(p.process) {
		a.Counts = append(a.Counts, count)
	} else {
		a.lose(Loss{Records: 1, Reason: Damaged})
	}
	a.decoded += countWords
	if a.full() {
		p.deliver(a, p.status(Running), p.sink)
	}
}
