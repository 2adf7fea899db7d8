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
)

const (
	// Version is the newest format version that this package reads, and the one that it writes.
	Version = wire.Version
	// Magic starts every log file and recording.
	Magic = wire.Magic
)

// ErrFormat reports a file that is neither a log nor a recording.
var ErrFormat = wire.ErrFormat

// Read hands the records of a recording or a saved log file to sink. From a damaged or cut file it delivers what is
// whole, and then returns an error that says where.
func Read(r io.Reader, sink Sink) error {
	var preamble wire.Preamble
	start := frames.Bytes(frames.One(&preamble))
	if _, err := io.ReadFull(r, start); err != nil {
		return errors.Join(ErrFormat, err)
	}
	if err := preamble.Check(); err != nil {
		return err
	}
	if preamble.Recording != 0 {
		return readRecording(r, sink)
	}

	whole := io.MultiReader(bytes.NewReader(start), r)
	memory, err := io.ReadAll(io.LimitReader(whole, maxLogBytes))
	return errors.Join(err, readSavedLog(memory, sink))
}

func readSavedLog(memory []byte, sink Sink) error {
	noClock := func() int64 { return 0 } // the time of reading says nothing about a saved log
	log := newLogFile(noClock)
	err := log.view(memory)
	if len(log.segments) == 0 {
		return err
	}

	var damagedBytes uint64
	countDamage := SinkFunc(func(b *Batch) {
		for _, loss := range b.Losses {
			if loss.Reason == Damaged {
				damagedBytes += loss.Bytes
			}
		}
	})
	log.drain(newArena(), Sinks{sink, countDamage}, log.exit())

	if err == nil && damagedBytes > 0 {
		return fmt.Errorf("%d bytes of frames are damaged or unfinished", damagedBytes)
	}
	return err
}

// playback turns the frames of a recording into batches. Each process is a stream, and a status frame ends each of
// its batches.
type playback struct {
	sink    Sink
	arena   *arena
	streams map[uint16]*decoder // those that have not ended
	current *decoder            // whose records are in the arena, or nil
	err     error               // the first
}

func readRecording(r io.Reader, sink Sink) error {
	in := wire.NewRecordingReader(r)
	p := playback{sink: sink, arena: newArena(), streams: map[uint16]*decoder{}}
	for {
		frame, gap := in.Next(p.arena.spare())
		if frame == nil {
			p.fail(in.Err())
			p.countGap(gap)
			p.finish(in.Offset())
			return p.err
		}

		frame = p.switchStream(frame)
		p.countGap(gap)
		p.take(frame)
	}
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
	header := frames.HeaderOf(frame)
	if header.Kind() != statusFrame {
		p.current.decode(p.arena, frame)
		if p.arena.full() {
			p.current.deliver(p.arena, Status{}, p.sink)
		}
		return
	}

	statuses, ok := frames.ReadArray([]Status(nil), frames.Body(frame))
	if !ok {
		p.arena.loseFrame(frame, Damaged)
		return
	}
	p.current.deliver(p.arena, statuses[0], p.sink)
	if statuses[0].Exit != Running {
		delete(p.streams, header.Stream())
		p.current = nil
	}
}

// finish ends the streams that the recording did not end itself.
func (p *playback) finish(offset uint64) {
	switch {
	case len(p.streams) > 0:
		p.fail(fmt.Errorf("the recording stops at offset %d without its end: it was cut, or its writer was killed", offset))
	case !p.arena.empty():
		p.streams[0] = newDecoder(kindsInRecordings) // to carry the loss of a damaged end
	}

	p.deliverLeftOver()
	for _, id := range slices.Sorted(maps.Keys(p.streams)) {
		p.streams[id].deliver(p.arena, Status{Exit: Detached}, p.sink)
	}
}
