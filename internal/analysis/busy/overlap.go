package busy

import (
	"time"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Light timers sample each stream independently. So the time in which two samples on different streams both ran, times
// both their weights, is an unbiased estimate of how much the launches that they stand for overlapped.
//
// A placed sample, of weight 1, is in the union. What it hides of the others is seen often, and is taken off as it is
// found. Two samples that are not placed seldom meet, so their overlap is averaged over some seconds of work.

const (
	// keptSamples is how many samples a new one is compared with. They stand for about a second of work.
	keptSamples = 512

	overlapBytes = int(unsafe.Sizeof(recentSamples{}))

	// maxOverlap bounds one batch's result, which a damaged log could otherwise make too large for an integer.
	maxOverlap = float64(24 * time.Hour)
)

// streamID tells apart the streams of one process on one device.
type streamID struct{ context, stream uint32 }

func streamOf(w *gpulog.Work) streamID { return streamID{context: w.Context, stream: w.Stream} }

// overlap estimates how much of one process's estimated time, in one class on one device, is not busy time of its own.
type overlap struct {
	hasStream bool
	stream    streamID       // of the latest sample, while there are no recent samples
	recent    *recentSamples // nil until there is a second stream
}

func (o *overlap) hasSeveralStreams() bool { return o.recent != nil }

// add takes in a sample that has times of its own.
func (o *overlap) add(s *gpulog.Sample, memory *quota.Account) {
	stream := streamOf(&s.Work)
	isSecondStream := o.recent == nil && o.hasStream && stream != o.stream
	if isSecondStream {
		o.recent = newRecentSamples(memory)
	}
	if o.recent == nil {
		o.hasStream = true
		o.stream = stream
		return
	}
	o.recent.add(keptSample{start: s.Work.Start, end: s.Work.End, stream: stream, weight: float64(s.Weight)})
}

// settle ends a batch, which has added some estimated time that is not placed. It returns the time to take off.
func (o *overlap) settle(unplaced int64) int64 {
	if o.recent == nil {
		return 0
	}
	overlapped := o.recent.settle(float64(unplaced))
	return int64(min(max(overlapped, -maxOverlap), maxOverlap))
}

// restart forgets where the samples lay.
func (o *overlap) restart() {
	if o.recent != nil {
		o.recent.retireAll()
	}
}

// keptSample is a sample and what is known of the others that ran with it. Its times are in nanoseconds.
type keptSample struct {
	start, end int64
	stream     streamID
	weight     float64

	hidden int64   // how much of it ran beside placed samples
	beside float64 // the time that it ran beside each of the other samples, times that one's weight
	share  float64 // of its time that was counted; 0 until its batch is settled
}

func (s *keptSample) isPlaced() bool { return s.weight == 1 }

func (s *keptSample) visible() int64 { return s.end - s.start - s.hidden }

// addTo adds the part of the sample that is neither placed nor hidden.
func (s *keptSample) addTo(c *concurrency) {
	if s.isPlaced() || s.visible() == 0 {
		return
	}
	othersBusy := s.beside / float64(s.end-s.start)
	c.add(s.stream, s.weight*float64(s.visible()), othersBusy)
}

// recentSamples finds the samples that ran at the same time, in whichever order they come.
type recentSamples struct {
	ring [keptSamples]keptSample // a place that is not in use has no length
	next int                     // the index of the oldest

	retired concurrency // of the samples that have left the ring

	// The estimated time that the batch in hand has shown to be hidden.
	hiddenNew     float64 // of its own samples
	hiddenCounted float64 // of earlier samples, as far as it was counted

	hasNew bool    // the batch in hand has had a sample
	share  float64 // of the visible time that counts
}

// newRecentSamples returns nil if there is no memory for them.
func newRecentSamples(memory *quota.Account) *recentSamples {
	if !memory.TakeShare(overlapBytes) {
		quota.Shed(quota.Intervals, 1)
		return nil
	}
	return &recentSamples{share: 1}
}

func (r *recentSamples) add(s keptSample) {
	for i := range r.ring {
		other := &r.ring[i]
		both := min(s.end, other.end) - max(s.start, other.start)
		if both > 0 && other.stream != s.stream {
			r.noteOverlap(&s, other, both)
			r.noteOverlap(other, &s, both)
		}
	}

	r.ring[r.next].addTo(&r.retired)
	r.ring[r.next] = s
	r.next = (r.next + 1) % keptSamples
	r.hasNew = true
}

// noteOverlap records in s that it ran for some time beside another sample.
func (r *recentSamples) noteOverlap(s, other *keptSample, both int64) {
	switch {
	case s.isPlaced(): // it counts in the union, whatever ran beside it
	case other.isPlaced():
		r.hide(s, min(both, s.visible()))
	default:
		s.beside += other.weight * float64(both)
	}
}

func (r *recentSamples) hide(s *keptSample, nanoseconds int64) {
	s.hidden += nanoseconds
	estimated := s.weight * float64(nanoseconds)
	if s.share == 0 {
		r.hiddenNew += estimated
	} else {
		r.hiddenCounted += estimated * s.share
	}
}

func (r *recentSamples) settle(unplaced float64) float64 {
	if r.hasNew {
		r.updateShare()
	}
	visible := unplaced - r.hiddenNew
	overlapped := r.hiddenNew + r.hiddenCounted + visible*(1-r.share)

	r.hiddenNew = 0
	r.hiddenCounted = 0
	r.hasNew = false
	return overlapped
}

func (r *recentSamples) updateShare() {
	r.retired.decay()
	all := r.retired
	for i := range r.ring {
		r.ring[i].addTo(&all)
	}
	r.share = all.busyShare()

	for i := range r.ring {
		if s := &r.ring[i]; s.share == 0 {
			s.share = r.share
		}
	}
}

func (r *recentSamples) retireAll() {
	for i := range r.ring {
		r.ring[i].addTo(&r.retired)
	}
	clear(r.ring[:])
}
