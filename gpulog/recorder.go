package gpulog

import (
	"bufio"
	"errors"
	"io"
	"math"
)

// Recorder is a [Sink] that writes a recording. The recording is readable after every batch.
type Recorder struct {
	out      *bufio.Writer
	pos      uint64
	maxBytes int64
	streams  map[*Process]*stream
	spare    []uint16 // ids of streams that have ended
	err      error
}

type stream struct {
	encoder
	id   uint16
	last Status
	fold fold
}

// NewRecorder starts a recording on w. Past maxBytes, unless that is 0, it keeps only totals,
// and writes them when a process ends.
func NewRecorder(w io.Writer, maxBytes int64) *Recorder {
	r := &Recorder{out: bufio.NewWriterSize(w, 64<<10), maxBytes: maxBytes, streams: map[*Process]*stream{}}
	r.write(asWords([]preamble{{Magic: [8]byte([]byte(Magic)), Version: Version, Recording: 1}}))
	return r
}

// Consume implements [Sink].
func (r *Recorder) Consume(b *Batch) {
	s := r.stream(b.Process)
	if s == nil {
		return
	}
	s.last = b.Status
	if r.maxBytes > 0 && int64(r.pos*8) >= r.maxBytes {
		if s.fold.add(b); b.Exit != Running {
			r.end(b.Process, s)
		}
		return
	}
	s.dictionary(b.Process)
	s.records(b)
	if b.Exit != Running {
		r.end(b.Process, s)
		return
	}
	emitRecords(&s.encoder, statusFrame, one(&s.last))
	_ = r.out.Flush() // the writer keeps its error for Close
}

func (r *Recorder) stream(p *Process) *stream {
	s := r.streams[p]
	if s != nil {
		return s
	}
	if len(r.streams) > math.MaxUint16 {
		r.err = errors.New("more than 65,536 processes at once: the rest were not recorded")
		return nil
	}
	s = &stream{id: uint16(len(r.streams))}
	if n := len(r.spare); n > 0 {
		s.id, r.spare = r.spare[n-1], r.spare[:n-1]
	}
	s.emit = func(kind frameKind, frame []uint64, _ int) {
		seal(frame, r.pos, kind, s.id)
		r.write(frame)
	}
	r.streams[p] = s
	return s
}

func (r *Recorder) write(frame []uint64) {
	var padding [frameAlign]uint64
	span := align(uint64(len(frame)))
	_, _ = r.out.Write(asBytes(frame))
	_, _ = r.out.Write(asBytes(padding[:span-uint64(len(frame))]))
	r.pos += span
}

func (r *Recorder) end(p *Process, s *stream) {
	s.dictionary(p)
	s.records(&s.fold.totals)
	emitRecords(&s.encoder, statusFrame, one(&s.last))
	_ = r.out.Flush()
	delete(r.streams, p)
	r.spare = append(r.spare, s.id)
}

// Close ends the processes that still run, and returns the first error of writing.
// It does not close the writer.
func (r *Recorder) Close() error {
	for p, s := range r.streams {
		s.last.Exit = Detached
		r.end(p, s)
	}
	return errors.Join(r.err, r.out.Flush())
}
