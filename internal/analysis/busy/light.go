package busy

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Under light timers, only a sample that stands for itself alone has a place in time, and joins the union. The rest of
// the estimated time may overlap anything. So it counts less the overlap that the samples show, and only as far as time
// has passed.

// addLight takes the estimated work and the samples of a batch, once the batch's other work is settled.
func (m *Meter) addLight(b *gpulog.Batch, classes *kernelclass.Table) {
	for i := range b.Work {
		if w := &b.Work[i]; isEstimate(w) {
			d := m.device(b.Process, w.Device)
			d.unplaced[classes.Of(w)] += w.Duration()
			d.unplaced[AnyClass] += w.Duration()
		}
	}

	for i := range b.Samples {
		s := &b.Samples[i]
		if !hasTime(&s.Work) {
			continue
		}
		d := m.device(b.Process, s.Work.Device)
		d.addSample(s, classes.Of(&s.Work), &m.memory)
		d.addSample(s, AnyClass, &m.memory)
	}

	for _, d := range m.devices {
		d.takeOffOverlap(b.Status)
	}
}

func (d *device) addSample(s *gpulog.Sample, class kernelclass.Class, memory *quota.Account) {
	d.light[class].noteSample(s)
	d.overlap[class].add(s, memory)
	if s.Weight == 1 {
		d.byClass[class].add(s.Work.Start, s.Work.End)
		d.unplaced[class] -= s.Work.Duration() // the estimated work has it too
	}
}

// takeOffOverlap hands the pacers the estimated time that is not placed, less its overlap.
func (d *device) takeOffOverlap(status gpulog.Status) {
	// A recording's large batch is read in parts, and only the last has a status. To give the same result as it did
	// live, its estimates wait for all of its samples.
	isPart := status == gpulog.Status{}

	for class, unplaced := range d.unplaced {
		o := &d.overlap[class]
		if isPart && o.hasSeveralStreams() {
			continue
		}
		d.light[class].pending += unplaced - o.settle(unplaced)
		d.unplaced[class] = 0
	}
}

func isEstimate(w *gpulog.Work) bool {
	return w.Flags&(gpulog.Estimated|gpulog.BusyApart) == gpulog.Estimated && counts(w)
}

// hasPlacedSamples reports whether any sample has times of its own. Those in a recording's sums have none.
func hasPlacedSamples(b *gpulog.Batch) bool {
	return slices.ContainsFunc(b.Samples, func(s gpulog.Sample) bool { return s.Work.Flags&gpulog.Folded == 0 })
}

const (
	// maxPending is the most busy time that waits for time to pass, since estimates come in bursts. More has overlapped.
	maxPending = int64(500 * time.Millisecond)
	maxMarks   = 32
)

// pacer lets estimated busy time count no faster than time passes. Its times are in nanoseconds.
type pacer struct {
	pending int64 // not counted yet; negative if a sample has come before its estimated work
	counted int64 // since the first mark
	marks   []mark

	began, now int64 // the start of the first launch that a sample stood for, and the latest time that is known
	from       int64 // like began, for the samples of the batch in hand; 0 if it has none
}

// mark says how much had been counted by some time.
type mark struct{ time, counted int64 }

func (p *pacer) noteSample(s *gpulog.Sample) {
	from := max(1, s.Work.End-s.Nanoseconds())
	p.from = earliest(p.from, from)
	p.began = earliest(p.began, from)
	p.now = max(p.now, s.Work.End)
}

// earliest takes 0 for no time.
func earliest(a, b int64) int64 {
	if a == 0 {
		return b
	}
	return min(a, b)
}

// settle returns how much of the pending time counts now. Exact is what other work has just added, and placed is what
// samples have added to the union.
func (p *pacer) settle(exact, placed int64, status gpulog.Status) int64 {
	if p.began == 0 { // this class has had no sample by the present clock
		return 0
	}
	p.now = max(p.now, status.Time)
	p.counted += exact
	p.pending += placed

	from := earliest(p.from, p.now)
	if status.Exit != gpulog.Running { // there is no later time to wait for
		from = p.began
	}
	base := p.markBefore(from)
	idle := (p.now - base.time) - (p.counted - base.counted)

	gained := max(0, min(p.pending, idle))
	p.pending = min(p.pending-gained, maxPending)
	p.counted += gained
	p.from = 0
	p.addMark()
	return gained
}

func (p *pacer) markBefore(time int64) mark {
	for _, m := range slices.Backward(p.marks) {
		if m.time <= time {
			return m
		}
	}
	return mark{time: p.began}
}

// addMark keeps old marks ever further apart, since a long kernel's sample refers to a time long ago.
func (p *pacer) addMark() {
	if len(p.marks) == maxMarks {
		i := p.leastUsefulMark()
		p.marks = slices.Delete(p.marks, i, i+1)
	}
	p.marks = append(p.marks, mark{time: p.now, counted: p.counted})
}

// leastUsefulMark returns the index of the one whose neighbours are closest together, for their age.
func (p *pacer) leastUsefulMark() int {
	spread := func(i int) float64 {
		return float64(p.marks[i+1].time-p.marks[i-1].time) / float64(1+p.now-p.marks[i-1].time)
	}
	least := 1
	for i := 2; i < len(p.marks)-1; i++ {
		if spread(i) < spread(least) {
			least = i
		}
	}
	return least
}
