package gpulog

import (
	"errors"
	"io"
	"math"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// Recorder is a [Sink] that writes a recording. The recording is readable after every batch.
type Recorder struct {
	out      *wire.RecordingWriter
	maxBytes int64
	streams  map[*Process]*stream
	freeIDs  []uint16 // of streams that have ended
	err      error
}

// stream is one running process of a recording.
type stream struct {
	encoder
	id     uint16
	status Status // of its last batch
	totals totals // of its batches past the cap
}

// NewRecorder starts a recording on w. Past maxBytes, unless that is 0, it keeps only totals, and writes them when a
// process ends.
func NewRecorder(w io.Writer, maxBytes int64) *Recorder {
	return &Recorder{out: wire.NewRecordingWriter(w), maxBytes: maxBytes, streams: map[*Process]*stream{}}
}

// Consume implements [Sink].
func (r *Recorder) Consume(b *Batch) {
	s := r.streamOf(b.Process)
	if s == nil {
		r.err = errors.New("more than 65,536 processes at once: the rest were not recorded")
		return
	}
	s.status = b.Status

	pastCap := r.maxBytes > 0 && r.out.Size() >= r.maxBytes
	if pastCap {
		s.totals.add(b)
	} else {
		s.dictionary(b.Process)
		s.records(b)
	}

	switch {
	case b.Exit != Running:
		r.endStream(b.Process, s)
	case !pastCap:
		r.endBatch(s)
	}
}

// streamOf returns a process's stream, or nil if it has none and no id is free.
func (r *Recorder) streamOf(p *Process) *stream {
	if s := r.streams[p]; s != nil {
		return s
	}
	if len(r.streams) > math.MaxUint16 {
		return nil
	}

	s := &stream{id: r.takeID()}
	s.encoder = newEncoder(func(frame []uint64, number frames.Kind, _ int, _ urgency) {
		r.out.Write(frame, number, s.id)
	})
	r.streams[p] = s
	return s
}

func (r *Recorder) takeID() uint16 {
	if len(r.freeIDs) == 0 {
		return uint16(len(r.streams)) // all below it are in use
	}
	last := len(r.freeIDs) - 1
	id := r.freeIDs[last]
	r.freeIDs = r.freeIDs[:last]
	return id
}

func (r *Recorder) endBatch(s *stream) {
	encodeArray(&s.encoder, statusFrame, frames.One(&s.status))
	_ = r.out.Flush() // the writer keeps its error for Close
}

func (r *Recorder) endStream(p *Process, s *stream) {
	s.dictionary(p)
	s.records(&s.totals.Batch)
	r.endBatch(s)

	delete(r.streams, p)
	r.freeIDs = append(r.freeIDs, s.id)
}

// Close ends the processes that still run, and returns the first error of writing. It does not close the writer.
func (r *Recorder) Close() error {
	for p, s := range r.streams {
		s.status.Exit = Detached
		r.endStream(p, s)
	}
	return errors.Join(r.err, r.out.Flush())
}
