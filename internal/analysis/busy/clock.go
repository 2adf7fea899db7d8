package busy

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
)

const (
	// minClockStep is the smallest step that is noticed, in nanoseconds. Work in one stream can be out of order by less.
	minClockStep = int64(250 * time.Millisecond)
	// lookBack is how many records are searched for the one before in a stream.
	lookBack = 8
)

// clockSteppedBack reports whether the wall clock was set back before w, whose work would then be taken for overlap
// with what ran earlier. A stream runs in order, so what it was given later cannot have ended long before.
func (d *device) clockSteppedBack(w *gpulog.Work, before []gpulog.Work, classes *kernelclass.Table) bool {
	if !hasTime(w) {
		return false
	}
	previous := lastInStream(w, before)
	if previous == nil {
		previous = lastInStream(w, d.lastWork)
	}
	if previous == nil || w.End >= previous.Start-minClockStep {
		return false
	}

	if w.Correlation != 0 || previous.Correlation != 0 {
		return int32(w.Correlation-previous.Correlation) > 0
	}
	// With no ids to tell the order, a record that is merely late differs in that it falls in a gap.
	return d.byClass[classes.Of(w)].overlaps(w.Start, w.End)
}

// watchClock notices a step back by the times at which batches are read. Samples are too few to show it.
func (m *Meter) watchClock(readAt int64) {
	if readAt == 0 {
		return
	}
	if readAt < m.readAt-minClockStep {
		for _, d := range m.devices {
			d.restart()
		}
	}
	m.readAt = readAt
}

func hasTime(w *gpulog.Work) bool { return counts(w) && w.Flags&(gpulog.Folded|gpulog.Untimed) == 0 }

func lastInStream(w *gpulog.Work, work []gpulog.Work) *gpulog.Work {
	for i := len(work) - 1; i >= max(0, len(work)-lookBack); i-- {
		if earlier := &work[i]; earlier.Context == w.Context && earlier.Stream == w.Stream && hasTime(earlier) {
			return earlier
		}
	}
	return nil
}

// remember keeps the last records of some work, for the next batch.
func (d *device) remember(work []gpulog.Work) {
	if len(d.lastWork) > 4*lookBack {
		d.lastWork = slices.Delete(d.lastWork, 0, len(d.lastWork)-lookBack)
	}
	d.lastWork = append(d.lastWork, work[max(0, len(work)-lookBack):]...)
}

// restart forgets the times of the old clock.
func (d *device) restart() {
	for class := range d.byClass {
		d.byClass[class].restart()
		d.light[class] = pacer{pending: d.light[class].pending}
		d.overlap[class].restart()
	}
	d.latest = 0
	d.lastWork = d.lastWork[:0]
}
