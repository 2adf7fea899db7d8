package gpulog

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
	"github.com/gpuexporter/gpu-exporter/internal/frames"
)

// Recorder is a [Sink] that writes a recording. The recording is readable after every batch.
//
// In place of records it can keep sums, which give the same counters and histograms. Those stay in memory until
// [Recorder.WriteSums] or [Recorder.Close].
type Recorder struct {
	out      *wire.RecordingWriter
	maxBytes int64
	streams  map[*Process]*stream // of the processes that run
	nextID   int
	freeIDs  []uint16 // of streams that have ended
	sums     sums
	err      error
}

// stream is one process of a recording.
type stream struct {
	encoder
	id      uint16
	process *Process
	status  Status // of its last batch
	totals  totals // of the kinds that are not pooled
}

// poolsID is the stream that the pools take in turn. Processes have the other ids.
const poolsID = math.MaxUint16

// NewRecorder starts a recording on w. Past maxBytes, unless that is 0, it keeps only sums.
func NewRecorder(w io.Writer, maxBytes int64) *Recorder {
	return &Recorder{
		out:      wire.NewRecordingWriter(w),
		maxBytes: maxBytes,
		streams:  map[*Process]*stream{},
		sums:     newSums(maxBytes),
	}
}

// Capped reports whether the recording has reached its cap.
func (r *Recorder) Capped() bool { return r.maxBytes > 0 && r.out.Size() >= r.maxBytes }

// Consume implements [Sink]. Past the cap, the busy time that a reader finds is the sum of the work's lengths,
// and there are no more steps.
func (r *Recorder) Consume(b *Batch) {
	if r.Capped() {
		r.sum(b, false)
		return
	}
	r.WriteSums()

	s := r.streamOf(b)
	if s == nil {
		return
	}
	s.dictionary(b.Process)
	s.records(b)
	r.endBatch(&s.encoder, b.Status)
	if b.Exit != Running {
		delete(r.streams, b.Process)
		r.freeIDs = append(r.freeIDs, s.id)
	}
}

// Sum adds a batch to the sums, with the busy time and the steps that it added. It writes nothing.
func (r *Recorder) Sum(b *Batch, busy []Busy, steps ...Steps) {
	analysed := *b
	analysed.Busy = busy
	analysed.Steps = steps
	r.sum(&analysed, true)
}

func (r *Recorder) sum(b *Batch, busyApart bool) {
	s := r.streamOf(b)
	if s == nil {
		return
	}
	r.sums.add(s, b, busyApart)
	if b.Exit == Running {
		return
	}

	delete(r.streams, b.Process)
	if kept := r.sums.end(s); !kept {
		r.freeIDs = append(r.freeIDs, s.id)
	}
}

// streamOf returns the stream of a batch's process, with the batch's status. It returns nil if no id is free.
func (r *Recorder) streamOf(b *Batch) *stream {
	s := r.streams[b.Process]
	if s == nil {
		id, ok := r.takeID()
		if !ok {
			r.err = errors.New("more than 65,535 processes at once: the rest were not recorded")
			return nil
		}
		s = &stream{encoder: r.encoderOf(id), id: id, process: b.Process, totals: totals{room: r.sums.room}}
		r.streams[b.Process] = s
	}
	s.status = b.Status
	return s
}

func (r *Recorder) takeID() (id uint16, ok bool) {
	if last := len(r.freeIDs) - 1; last >= 0 {
		id = r.freeIDs[last]
		r.freeIDs = r.freeIDs[:last]
		return id, true
	}
	if r.nextID == poolsID {
		return 0, false
	}
	r.nextID++
	return uint16(r.nextID - 1), true
}

func (r *Recorder) encoderOf(id uint16) encoder {
	return newEncoder(func(frame []uint64, number frames.Kind, _ int, _ urgency) { r.out.Write(frame, number, id) })
}

func (r *Recorder) endBatch(e *encoder, status Status) {
	encodeArray(e, statusFrame, frames.One(&status))
	_ = r.out.Flush() // the writer keeps its error for Close
}

// Flush writes the start of the recording, if no batch has.
func (r *Recorder) Flush() error { return r.out.Flush() }

// WriteSums writes the sums, and starts new ones.
func (r *Recorder) WriteSums() {
	if !r.sums.pending {
		return
	}
	r.encodeSums(func(s *stream) *encoder { return &s.encoder })

	for _, s := range r.sums.ended {
		r.freeIDs = append(r.freeIDs, s.id)
	}
	for _, s := range r.streams {
		s.totals.clear()
	}
	r.sums.clear()
}

// DraftSums writes the sums so far, and keeps them. Whatever the recorder writes next must replace the draft in the
// file, which so stays up to date without growing.
func (r *Recorder) DraftSums() {
	size := r.out.Size()
	r.encodeSums(func(s *stream) *encoder { return s.clone() })
	r.out.Rewind(size)
}

func (r *Recorder) encodeSums(encoderOf func(*stream) *encoder) {
	for _, p := range r.sums.pools.inOrder {
		e := r.encoderOf(poolsID)
		e.dictionary(p.process)
		e.records(&p.totals.Batch)
		r.endBatch(&e, Status{Time: r.sums.time, Exit: Clean})
	}
	for _, s := range append(r.running(), r.sums.ended...) {
		e := encoderOf(s)
		e.dictionary(s.ownDictionary())
		e.records(&s.totals.Batch)
		r.endBatch(e, s.status)
	}
}

// running returns the streams of the processes that run, by their ids.
func (r *Recorder) running() []*stream {
	return slices.SortedFunc(maps.Values(r.streams), func(a, b *stream) int { return cmp.Compare(a.id, b.id) })
}

// Close writes the sums, ends the processes that still run, and returns the first error of writing.
// It does not close the writer.
func (r *Recorder) Close() error {
	for _, s := range r.streams {
		s.status.Exit = Detached
		r.sums.pending = true
	}
	r.WriteSums()
	clear(r.streams)
	return errors.Join(r.err, r.out.Flush())
}
