// Package busy measures the elapsed time in which a rank of a workload had work on a device.
// Work that overlaps counts once, also if it is that of several processes.
package busy

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Gain is the busy time that one batch added to one class of work on one device.
type Gain struct {
	Device      uint8
	Class       kernelclass.Class
	Nanoseconds int64
}

// Meter measures one process.
type Meter struct {
	timelines *Timelines
	devices   []*device
	gains     []Gain
	anyGains  []Gain
	memory    quota.Account // of its devices' overlap

	streams streams
	isLight bool  // the process has had samples, so its estimates have a time to be paced by
	readAt  int64 // when its last batch was read, or 0
}

// device is one of the process's devices.
type device struct {
	*timeline
	index uint8

	latest   int64         // the latest end of the process's work
	lastWork []gpulog.Work // of the batches before

	exact    [classCount]int64 // what the batch in hand has added, apart from light timers' estimates
	unplaced [classCount]int64 // its estimates, less the samples that have a place in time

	overlap [classCount]overlap // not in the timeline, since each process numbers its own streams
}

// Gains returns what the last call of Add added, with no entry of zero. The slice is valid until the next call.
func (m *Meter) Gains() []Gain { return m.gains }

// AnyGains is Gains for AnyClass.
func (m *Meter) AnyGains() []Gain { return m.anyGains }

// Add takes in the work of one batch, and the busy time that a recording has for its sums.
func (m *Meter) Add(b *gpulog.Batch, classes *kernelclass.Table) {
	for _, d := range m.devices {
		if d.key.uuid != b.Process.UUID(d.index) { // its facts came after its first work
			m.timelines.release(d.timeline)
			d.timeline = m.timelines.acquire(b.Process, d.index)
		}
	}

	m.isLight = m.isLight || hasPlacedSamples(b)
	if m.isLight {
		m.watchClock(b.Time)
	}

	m.streams.watch(b, m.isLight)
	for _, recorded := range b.Busy {
		m.device(b.Process, recorded.Device).byClass[recorded.Class].gained += recorded.Nanoseconds
	}
	for work := b.Work; len(work) > 0; {
		taken := m.device(b.Process, work[0].Device).add(work, classes, m.isLight, m.streams.mayOverlap)
		work = work[taken:]
	}

	for _, d := range m.devices {
		for class := range classCount {
			d.exact[class] = d.byClass[class].settle(&d.memory)
		}
	}
	if m.isLight {
		m.addLight(b, classes)
	}
	m.collectGains(b.Status)
}

func (m *Meter) collectGains(status gpulog.Status) {
	m.gains = m.gains[:0]
	m.anyGains = m.anyGains[:0]
	for _, d := range m.devices {
		var sum int64
		for class := range kernelclass.Classes {
			gain := d.takeGain(class, status)
			sum += gain.Nanoseconds
			if gain.Nanoseconds > 0 {
				m.gains = append(m.gains, gain)
			}
		}

		together := d.takeGain(AnyClass, status)
		if !m.streams.mayOverlap {
			together.Nanoseconds = sum
		}
		if together.Nanoseconds > 0 {
			m.anyGains = append(m.anyGains, together)
		}
	}
}

func (d *device) takeGain(class kernelclass.Class, status gpulog.Status) Gain {
	placed := d.byClass[class].settle(&d.memory)
	estimated := d.light[class].settle(d.exact[class], placed, status)
	return Gain{Device: d.index, Class: class, Nanoseconds: d.exact[class] + estimated}
}

// Close ends the process.
func (m *Meter) Close() {
	for _, d := range m.devices {
		m.timelines.release(d.timeline)
	}
	m.devices = nil
	m.memory.Close()
}

func (m *Meter) device(p *gpulog.Process, index uint8) *device {
	for _, d := range m.devices {
		if d.index == index {
			return d
		}
	}
	d := &device{timeline: m.timelines.acquire(p, index), index: index}
	m.devices = append(m.devices, d)
	return d
}

// add takes in records up to the first of another device, and returns how many those are.
// Estimates that are paced are left to addLight.
func (d *device) add(work []gpulog.Work, classes *kernelclass.Table, paced, mayOverlap bool) int {
	for i := 0; i < len(work); i++ {
		i += d.addInOrder(work[i:], classes, mayOverlap)
		if i == len(work) {
			break
		}
		w := &work[i]
		if w.Device != d.index {
			d.remember(work[:i])
			return i
		}

		if w.End < d.latest-minClockStep && d.clockSteppedBack(w, work[:i], classes) {
			d.restart()
		}
		d.latest = max(d.latest, w.End)
		if !counts(w) || paced && isEstimate(w) {
			continue
		}
		d.byClass[classes.Of(w)].addWork(w)
		if mayOverlap {
			d.byClass[AnyClass].addWork(w)
		}
	}
	d.remember(work)
	return len(work)
}

// addInOrder is add for nearly every record: kernels that compute, each after the one before.
func (d *device) addInOrder(work []gpulog.Work, classes *kernelclass.Table, mayOverlap bool) int {
	u := &d.byClass[kernelclass.Compute]
	if len(u.spans) == 0 {
		return 0
	}
	end := u.spans[len(u.spans)-1].end
	room := u.spans[len(u.spans):cap(u.spans)]

	var gained int64
	n := 0
	for ; n < min(len(work), len(room)); n++ {
		w := &work[n]
		isPlainKernel := w.Kind == gpulog.Kernel && w.Flags == 0 && w.Device == d.index
		if !isPlainKernel || w.Start < end || classes.OfKernel(w.Name) != kernelclass.Compute {
			break
		}
		room[n] = span{start: w.Start, end: w.End}
		gained += w.Duration()
		end = w.End
	}

	if n > 0 {
		u.spans = u.spans[:len(u.spans)+n]
		u.gained += gained
		d.latest = max(d.latest, end)
	}
	if mayOverlap {
		d.byClass[AnyClass].addSorted(room[:n], gained)
	}
	return n
}

// counts reports whether w adds to busy time. A graph's launch counts either as a whole or by its nodes, never both,
// and modeled work does not count. Nor does a copy from host to host, in which the device has no part.
func counts(w *gpulog.Work) bool {
	switch w.Kind {
	case gpulog.Kernel:
		return w.Flags&gpulog.SampledNode == 0
	case gpulog.Copy:
		return w.Flags&gpulog.SampledNode == 0 && w.Direction != gpulog.HostToHost
	case gpulog.Graph:
		return w.Flags&gpulog.Split == 0
	default:
		return false
	}
}
