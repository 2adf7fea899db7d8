package gpulog

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
)

// maxLogBytes is the largest log file that a reader takes on.
const maxLogBytes = 4 << 30

// Read hands the records of a recording or a saved log file to sink. From a damaged or cut file
// it delivers what is whole, and then returns an error that says where.
func Read(r io.Reader, sink Sink) error {
	in := bufio.NewReaderSize(r, 4*maxFrameWords*8)
	start := make([]preamble, 1)
	if _, err := io.ReadFull(in, asBytes(start)); err != nil {
		return errors.Join(ErrFormat, err)
	}
	if err := start[0].check(); err != nil {
		return err
	}
	if start[0].Recording != 0 {
		rec := recording{in: in, pos: frameAlign, arena: newArena(), sink: sink, streams: map[uint16]*decoder{}}
		return rec.read()
	}
	memory, err := io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(asBytes(start)), in), maxLogBytes))
	return errors.Join(err, readLog(memory, sink))
}

func readLog(memory []byte, sink Sink) error {
	f := logFile{decoder: newDecoder(), now: func() int64 { return 0 }}
	err := f.view(memory)
	if len(f.segments) == 0 {
		return err
	}
	var damaged uint64
	f.drain(newArena(), Sinks{sink, SinkFunc(func(b *Batch) {
		for _, l := range b.Losses {
			if l.Reason == Damaged {
				damaged += l.Bytes
			}
		}
	})}, f.exit())
	if err == nil && damaged > 0 {
		err = fmt.Errorf("%d bytes of frames are damaged or unfinished", damaged)
	}
	return err
}

// recording reads frames that follow one another. Those of one batch end with a status frame.
type recording struct {
	in      *bufio.Reader
	pos     uint64
	arena   *arena
	sink    Sink
	streams map[uint16]*decoder
	current *decoder
	skipped uint64 // words since the last good frame
	damage  uint64 // where they start
	wasted  uint64 // words checked in vain
	err     error
}

func (r *recording) read() error {
	for frame := r.next(); frame != nil; frame = r.next() {
		h := header(frame[1])
		d := r.streams[h.stream()]
		if d == nil {
			d = newDecoder()
			r.streams[h.stream()] = d
		}
		if d != r.current && r.current != nil && !r.arena.empty() {
			frame = slices.Clone(frame)
			r.current.deliver(r.arena, Status{}, r.sink) // its status frame was damaged
			frame = r.arena.spare()[:copy(r.arena.spare(), frame)]
		}
		r.current = d
		r.countSkipped()
		if h.kind() != statusFrame {
			if d.decode(r.arena, frame); r.arena.full() {
				d.deliver(r.arena, Status{}, r.sink)
			}
		} else if status, ok := appendRecords([]Status(nil), frame[frameHead:]); ok {
			status[0].Capture %= Captures
			if d.deliver(r.arena, status[0], r.sink); status[0].Exit != Running {
				delete(r.streams, h.stream())
				r.current = nil
			}
		}
	}
	r.countSkipped()
	if len(r.streams) > 0 {
		r.fail(fmt.Errorf("the recording stops at offset %d without its end: it was cut, or its writer was killed", r.pos*8))
	} else if !r.arena.empty() {
		r.streams[0] = newDecoder() // to carry the loss
	}
	if r.current != nil && !r.arena.empty() {
		r.current.deliver(r.arena, Status{}, r.sink)
	}
	for _, id := range slices.Sorted(maps.Keys(r.streams)) {
		r.streams[id].deliver(r.arena, Status{Exit: Detached}, r.sink)
	}
	return r.err
}

func (r *recording) fail(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *recording) countSkipped() {
	if r.skipped > 0 {
		r.arena.lose(Loss{Records: 1, Bytes: r.skipped * 8, Reason: Damaged})
		r.fail(fmt.Errorf("%d bytes at offset %d are damaged or cut", r.skipped*8, r.damage*8))
		r.skipped = 0
	}
}

// next returns the next good frame, in the arena's spare room, or nil at the end.
func (r *recording) next() []uint64 {
	r.damage = r.pos
	for {
		raw, err := r.in.Peek(frameAlign * 8)
		if err != nil {
			if r.skipped += uint64(len(raw)+7) / 8; !errors.Is(err, io.EOF) {
				r.fail(fmt.Errorf("at offset %d: %w", r.pos*8, err))
			}
			return nil
		}
		h := header(le.Uint64(raw[8:]))
		if h.plausible(r.pos, maxFrameWords) && r.wasted < 8*(r.pos+maxFrameWords) {
			raw, _ = r.in.Peek(int(h.span() * 8))
			frame := r.arena.spare()[:h.words()]
			if copy(asBytes(frame), raw) == len(frame)*8 && intact(r.pos, frame) {
				_, _ = r.in.Discard(len(raw))
				r.pos += h.span()
				return frame
			}
			r.wasted += h.words()
		}
		_, _ = r.in.Discard(frameAlign * 8)
		r.pos, r.skipped = r.pos+frameAlign, r.skipped+frameAlign
	}
}
