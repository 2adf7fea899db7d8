package idle

import (
	"math"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Delay holds one process's records of idle and elapsed time back until they are known not to be of its shutdown.
// It is for sums, from which a [Meter] could not take the shutdown out. Its zero value is ready.
type Delay struct {
	meter  Meter
	status gpulog.Status // of the last batch
}

// Exchange replaces a batch's records with those that are due. Now is the latest time that the process has shown.
func (d *Delay) Exchange(b *gpulog.Batch, now int64) {
	d.status = b.Status
	d.meter.takeRecords(b)
	b.Idle = nil
	b.Elapsed = nil

	for _, device := range d.meter.devices {
		due := max(device.countEndedBy(math.MaxInt64), device.countOverdue(now))
		if b.Exit != gpulog.Running {
			device.leaveOutShutdown()
			due = len(device.held)
		}
		device.release(due, b)
	}
}

// Flush returns a batch of the process with all that is held.
func (d *Delay) Flush(p *gpulog.Process) *gpulog.Batch {
	b := &gpulog.Batch{Process: p, Status: d.status}
	for _, device := range d.meter.devices {
		device.release(len(device.held), b)
	}
	return b
}

// release adds the first few stretches to a batch, as one.
func (d *device) release(count int, b *gpulog.Batch) {
	if count == 0 {
		return
	}
	joined, parts := d.join(count)
	for _, part := range parts.Sorted() {
		b.Idle = append(b.Idle, gpulog.Idle{
			Time:        joined.End,
			Nanoseconds: part.Nanoseconds,
			Stack:       part.Stack,
			Calls:       uint32(part.Calls),
			Device:      d.index,
			Reason:      part.Reason,
		})
	}
	b.Elapsed = append(b.Elapsed, gpulog.Elapsed{End: joined.End, Nanoseconds: joined.Nanoseconds, Device: d.index})
}
