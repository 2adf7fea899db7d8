package gpulog

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

const (
	// lookahead is how many words past a device ring's last good frame an ordinary pass searches.
	lookahead = 2 * frames.MaxWords
	// sweepEvery is how often a pass searches the whole lap, since a kernel's trap can leave a longer hole.
	sweepEvery = 16
	// heartbeat is how often a quiet process gives an empty batch, by which sinks keep time.
	heartbeat = 500 * time.Millisecond
	// hostSegment is the index of the segment that host code writes. The others are those of CUDA contexts, or hold
	// more of its dictionary, its launch counters, or its streams' tracks.
	hostSegment = 0
)

// logFile reads the memory of one log file, any of which may be garbage and may change under it.
type logFile struct {
	*decoder
	now func() int64

	header   *wire.Header
	segments []wire.Segment
	ownTail  *atomic.Uint64 // of the host's ring, for a reader that leaves the file's own to the exporter

	dictionaryRead [wire.MaxSegments]uint64 // by segment, the position up to which it has been read
	counters       counterReader
	flight         flightReader
	passes         int
	lastPassBegan  int64
	lastDelivered  Status // at the end of a pass
}

func newLogFile(now func() int64) logFile {
	return logFile{decoder: newDecoder(kindsInLogFiles), now: now}
}

func wallClock() int64 { return time.Now().UnixNano() }

// view points the reader at the file's memory, again whenever that has grown. On an error, the segments before the
// faulty one can still be read.
func (f *logFile) view(memory []byte) error {
	f.segments = f.segments[:0]
	if len(memory) < wire.Page {
		return ErrFormat
	}
	f.header = frames.At[wire.Header](memory)
	if err := f.header.Preamble.Check(); err != nil {
		return err
	}

	rest := memory[wire.Page:]
	for range max(1, min(f.header.Segments.Load(), wire.MaxSegments)) {
		segment, after, err := wire.CutSegment(rest)
		if err != nil {
			return err
		}
		f.segments = append(f.segments, segment)
		rest = after
	}
	return nil
}

// exit says how a process that is no longer running ended.
func (f *logFile) exit() Exit {
	if f.header.Closed.Load() != 0 {
		return Clean
	}
	return Unclean
}

func (f *logFile) hostHead() uint64 { return f.segments[hostSegment].Head.Load() }

// tail returns the position in a segment's ring up to which this reader has read.
func (f *logFile) tail(index int) *atomic.Uint64 {
	if f.ownTail != nil {
		return f.ownTail
	}
	return &f.segments[index].Tail
}

// drain delivers at most one lap of each ring, and returns the largest share of a ring that it found in use.
// An exit other than Running makes it the last pass.
func (f *logFile) drain(a *arena, sink Sink, exit Exit) (fill float64) {
	return f.drainUpTo(f.hostHead(), a, sink, exit)
}

// drainUpTo is drain with the head of the host's ring taken earlier.
func (f *logFile) drainUpTo(hostHead uint64, a *arena, sink Sink, exit Exit) (fill float64) {
	p := pass{logFile: f, arena: a, sink: sink, exit: exit}
	began := f.now()

	p.findCounters()
	p.findFailures(hostHead)

	// A kernel's lines and drops are written before its record. Taking the host's head first, and reading that ring
	// last, delivers them in the same order.
	p.readHostDictionary()
	p.countDrops()
	for i := hostSegment + 1; i < len(f.segments); i++ {
		if !p.hasCounters(i) && !p.hasTracks(i) {
			fill = max(fill, p.readDeviceRing(i))
		}
	}
	fill = max(fill, p.readHostRing(hostHead))
	p.readCounters(began) // last, so that they have the launches of the samples just read
	p.readProgress(began)
	p.finish()

	f.passes++
	f.lastPassBegan = began
	return fill
}

// pass is one read of a log file.
type pass struct {
	*logFile
	arena *arena
	sink  Sink
	exit  Exit
}

func (p *pass) status(exit Exit) Status {
	capture := min(p.header.Capture.Load(), math.MaxUint8) // so that no unknown state wraps round to a known one
	return Status{
		Time:    p.now(),
		Since:   p.lastPassBegan,
		Capture: Capture(capture),
		Exit:    exit,
		Light:   uint8(min(p.header.Light.Load(), 1)),
		Stalled: uint8(min(p.header.Stalled.Load(), 1)),
	}
}

// finish delivers the rest of the records, or an empty batch if there is something else to tell.
func (p *pass) finish() {
	status := p.status(p.exit)
	changed := status.Exit != Running || status.Capture != p.lastDelivered.Capture ||
		status.Light != p.lastDelivered.Light
	heartbeatDue := time.Duration(status.Time-p.lastDelivered.Time).Abs() >= heartbeat
	if changed || heartbeatDue || !p.arena.empty() {
		p.deliver(p.arena, status, p.sink)
		p.lastDelivered = status
	}
	p.arena.forgetFrames()
}

// countDrops passes on what producers have dropped since any reader last did so.
func (p *pass) countDrops() {
	for _, segment := range p.segments {
		for reason := range producerReasons {
			dropped := takeGain(&segment.Dropped[reason], &segment.Reported[reason])
			p.arena.lose(Loss{Records: dropped, Reason: reason})
		}
	}
}

func (p *pass) countHoles(scan *wire.Scan) {
	p.arena.lose(Loss{Records: scan.Holes, Bytes: scan.HoleBytes, Reason: Damaged})
}

// readDeviceRing searches for frames, because a device's head is in its own memory.
func (p *pass) readDeviceRing(index int) (fill float64) {
	segment := p.segments[index]
	tail := frames.AlignDown(p.tail(index).Load())

	scan := wire.NewScan(segment.Ring, tail, tail+segment.Ring.Size())
	scan.Settled = p.exit.ended()
	if p.exit == Running && p.passes%sweepEvery != 0 {
		scan.Reach = lookahead
	}
	return p.readRing(index, &scan)
}

// readHostRing reads up to head, which the producer moves only past whole frames.
func (p *pass) readHostRing(head uint64) (fill float64) {
	segment := p.segments[hostSegment]
	tail := frames.AlignDown(p.tail(hostSegment).Load())
	used := head - tail // more than the ring's size if either is corrupt

	scan := wire.NewScan(segment.Ring, tail, tail+min(used, segment.Ring.Size()))
	scan.Settled = true
	scan.Filled = used <= segment.Ring.Size()
	return p.readRing(hostSegment, &scan)
}

// readRing delivers the frames that a scan finds and frees their space. It returns the share of the ring that it freed.
func (p *pass) readRing(index int, scan *wire.Scan) (fill float64) {
	segment := p.segments[index]
	a := p.arena
	start := scan.Free
	dictionaryIsFresh := false

	for frame := scan.Next(a.spare()); frame != nil; frame = scan.Next(a.spare()) {
		if !p.canDecode(frame) {
			if !dictionaryIsFresh {
				// The entry may have come since. Reading it overwrites frame, which Next then returns again.
				dictionaryIsFresh = true
				p.readDictionary(index)
				continue
			}
			if !scan.Settled {
				scan.Leave(frames.HeaderOf(frame))
				continue
			}
		}

		scan.Take(frames.HeaderOf(frame))
		p.decode(a, frame)
		if a.full() {
			p.tail(index).Store(scan.Free)
			p.deliver(a, p.status(Running), p.sink)
		}
	}
	p.countHoles(scan)

	if scan.Free == start {
		return 0
	}
	p.tail(index).Store(scan.Free)
	return float64(scan.Free-start) / float64(segment.Ring.Size())
}

// readHostDictionary reads the host's new entries, which go on in later segments once its own is full. Only the last
// that is in use still grows, so finding that one first leaves no gap in the names.
func (p *pass) readHostDictionary() {
	last := len(p.segments) - 1
	for !p.hasHostEntries(last) {
		last--
	}
	for index := range last + 1 {
		if p.hasHostEntries(index) {
			p.readDictionary(index)
		}
	}
}

// hasHostEntries tells the host's dictionary from a device's, whose head is in its own memory.
func (p *pass) hasHostEntries(index int) bool {
	return index == hostSegment || p.segments[index].DictHead.Load() != 0 && !p.hasCounters(index) && !p.hasTracks(index)
}

// readDictionary reads a segment's new entries.
func (p *pass) readDictionary(index int) {
	segment := p.segments[index]
	onHost := p.hasHostEntries(index)
	end := segment.Dict.Size()
	if onHost {
		end = min(end, frames.AlignDown(segment.DictHead.Load()))
	}

	scan := wire.NewScan(segment.Dict, p.dictionaryRead[index], end)
	scan.Dictionary = true
	scan.Settled = onHost
	scan.Filled = onHost
	for frame := scan.Next(p.arena.spare()); frame != nil; frame = scan.Next(p.arena.spare()) {
		header := frames.HeaderOf(frame)
		if header.Kind().IsEntry() && !p.addEntry(header.Kind(), frames.Body(frame)) {
			scan.Holes++
		}
		scan.Pass(header)
	}
	p.countHoles(&scan)
	p.dictionaryRead[index] = scan.Free
}
