package gpulog

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/limit"
)

const (
	// Version is the newest format version that this package reads, and the one that it writes.
	Version = wire.Version
	// Magic starts every log file and recording.
	Magic = wire.Magic
)

// ErrFormat reports a file that is neither a log nor a recording.
var ErrFormat = wire.ErrFormat

// Limits on what a recording can make a reader wait for and remember.
const (
	maxGapBytes        = 256 << 20 // between two good frames
	maxDictionaryBytes = 256 << 20 // of all the processes that run at one time
)

// IsRecording reports whether a file that starts with head is a recording, as against a log file or anything else.
func IsRecording(head []byte) bool {
	var preamble wire.Preamble
	copy(frames.Bytes(frames.One(&preamble)), head)
	return bytes.HasPrefix(head, []byte(Magic)) && preamble.Recording != 0
}

// Read hands the records of a recording or a saved log file to sink. From a file that is damaged, cut or over a limit
// it delivers what is whole and a loss, and then returns an error that says where.
//
// A log file that holds more than 128 MiB can be read only if r is an *os.File.
func Read(r io.Reader, sink Sink) error {
	var preamble wire.Preamble
	start := frames.Bytes(frames.One(&preamble))
	if n, err := io.ReadFull(r, start); err != nil {
		if !bytes.HasPrefix(start[:n], []byte(Magic)) {
			return errors.Join(ErrFormat, err)
		}
		sink.Consume(CutBatch(NewProcess(Facts{})))
		return fmt.Errorf("it is cut at offset %d: %w", n, err)
	}
	if err := preamble.Check(); err != nil {
		return err
	}
	if preamble.Recording != 0 {
		return readRecording(r, sink)
	}
	return readSavedLog(start, r, sink)
}

// CutBatch returns the last batch of a process whose other records cannot be read. They count as one that is damaged.
func CutBatch(p *Process) *Batch {
	return &Batch{Process: p, Status: Status{Exit: Detached}, Losses: []Loss{{Records: 1, Reason: Damaged}}}
}

// dictionaryBytes returns about how much memory a process's dictionary takes. One name with a high id makes room for
// all below it.
func (d *decoder) dictionaryBytes() int {
	const stringHeaderBytes = 16
	p := d.process
	places := len(p.names) + len(p.stacks.calls) + 3*len(p.stacks.functions)
	return min(d.dictionaryWords, maxDictionaryWords)*frames.WordBytes + places*stringHeaderBytes
}

// checkDictionary reports a dictionary that has had to refuse entries for its size.
func (d *decoder) checkDictionary() error {
	if d.dictionaryWords > maxDictionaryWords {
		return limit.Exceeded("a process's dictionary", maxDictionaryWords*frames.WordBytes)
	}
	return nil
}

// playback turns the frames of a recording into batches. Each process is a stream, and a status frame ends each of
// its batches.
type playback struct {
	sink    Sink
	arena   *arena
	streams map[uint16]*decoder // those that have not ended
	current *decoder            // whose records are in the arena, or nil
	err     error               // the first

	dictionaryBytes int // of all streams
}

func readRecording(r io.Reader, sink Sink) error {
	limited := limit.NewReader(r, maxGapBytes, "a stretch with no good frame")
	in := wire.NewRecordingReader(limited)
	p := playback{sink: sink, arena: newArena(), streams: map[uint16]*decoder{}}

	for p.dictionaryBytes <= maxDictionaryBytes {
		frame, gap := in.Next(p.arena.spare())
		if frame == nil {
			return p.finish(gap, p.whyCut(in))
		}
		limited.Renew()

		frame = p.switchStream(frame)
		p.countGap(gap)
		p.take(frame)
	}

	err := limit.Exceeded("the sum of the running processes' dictionaries", maxDictionaryBytes)
	return p.finish(wire.Gap{}, fmt.Errorf("at offset %d: %w", in.Offset(), err))
}

// whyCut returns nil if a recording whose frames have run out has also come to its end.
func (p *playback) whyCut(in *wire.RecordingReader) error {
	err := in.Err()
	if errors.Is(err, io.ErrUnexpectedEOF) || err == nil && len(p.streams) > 0 {
		return fmt.Errorf("the recording stops at offset %d without its end: it was cut, or its writer was killed",
			in.Offset())
	}
	return err
}

func (p *playback) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *playback) countGap(gap wire.Gap) {
	if gap.Bytes > 0 {
		p.arena.lose(Loss{Records: 1, Bytes: gap.Bytes, Reason: Damaged})
		p.fail(fmt.Errorf("%d bytes at offset %d are damaged or cut", gap.Bytes, gap.Offset))
	}
}

// switchStream makes the frame's stream the current one. It returns the frame, which it may have had to move.
func (p *playback) switchStream(frame []uint64) []uint64 {
	id := frames.HeaderOf(frame).Stream()
	next := p.streams[id]
	if next == nil {
		next = newDecoder(kindsInRecordings)
		p.streams[id] = next
		p.dictionaryBytes += next.dictionaryBytes()
	}

	// Records of another stream are left over only if its status frame was damaged.
	if next != p.current && p.deliverLeftOver() {
		moved := p.arena.spare()[:len(frame)]
		copy(moved, frame)
		frame = moved
	}
	p.current = next
	return frame
}

// deliverLeftOver delivers the current stream's records with no status, and reports whether there were any.
func (p *playback) deliverLeftOver() bool {
	if p.current == nil || p.arena.empty() {
		return false
	}
	p.current.deliver(p.arena, Status{}, p.sink)
	return true
}

// take handles a frame of the current stream.
func (p *playback) take(frame []uint64) {
	if frames.HeaderOf(frame).Kind() == statusFrame {
		p.takeStatus(frame)
	} else {
		before := p.current.dictionaryBytes()
		p.current.decode(p.arena, frame)
		p.dictionaryBytes += p.current.dictionaryBytes() - before
		p.fail(p.current.checkDictionary())
	}

	if p.arena.full() {
		p.current.deliver(p.arena, Status{}, p.sink)
	}
}

func (p *playback) takeStatus(frame []uint64) {
	statuses, ok := frames.ReadArray([]Status(nil), frames.Body(frame))
	if !ok {
		p.arena.loseFrame(frame, Damaged)
		p.arena.decoded += len(frame) // so that such losses too fill the batch
		return
	}

	p.current.deliver(p.arena, statuses[0], p.sink)
	if statuses[0].Exit != Running {
		p.dictionaryBytes -= p.current.dictionaryBytes()
		delete(p.streams, frames.HeaderOf(frame).Stream())
		p.current = nil
	}
}

// finish ends the streams that the recording did not end itself, and returns the recording's faults. What came after
// the last good frame, gap, and what is missing after that for the reason cut, are one loss together.
func (p *playback) finish(gap wire.Gap, cut error) error {
	p.countGap(gap)
	if cut != nil && gap.Bytes == 0 {
		p.arena.lose(Loss{Records: 1, Reason: Damaged})
	}
	if len(p.streams) == 0 && !p.arena.empty() {
		p.streams[0] = newDecoder(kindsInRecordings) // to carry that loss
	}

	p.deliverLeftOver()
	for _, id := range slices.Sorted(maps.Keys(p.streams)) {
		p.streams[id].deliver(p.arena, Status{Exit: Detached}, p.sink)
	}
	return errors.Join(p.err, cut)
}
