// Package idle splits a process's elapsed time on each device into busy time, and idle time by reason and stack.
//
// The library measures the idle time in pauses and around synchronisations. What is left of the elapsed time, less the
// busy time, was lost between launches. Busy time comes late, so a stretch is held until the work in it has been read.
package idle

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/busy"
)

// Stretch is some elapsed time on one device. What its parts leave of it is busy time.
type Stretch struct {
	End         int64 // in Unix nanoseconds, or 0 for a recording's sums
	Nanoseconds int64
	Parts       []Part
}

// Part is the idle time of one reason at one stack.
type Part struct {
	Reason      gpulog.IdleReason
	Stack       uint32
	Nanoseconds int64
	Calls       uint64 // that synchronised
}

const (
	// A stretch waits at most this long for its work's records.
	longestWait = 2 * time.Second
	// One after the last launch waits this long for another. If the process ends instead, it was only shutting down.
	longestShutdown = 10 * time.Second

	lookBack = 256 // records, for the end of a batch's work
)

// Meter measures one process. Its zero value is ready.
type Meter struct {
	devices []*device
	gained  []Stretch
}

// Stretches returns those that the last call of Add has settled. The slice is valid until the next call.
func (m *Meter) Stretches() []Stretch { return m.gained }

// Add takes in a batch, the busy time that it added, and the latest time that the process has shown.
func (m *Meter) Add(b *gpulog.Batch, gains []busy.Gain, now int64) {
	m.gained = m.gained[:0]
	m.takeRecords(b)
	for _, gain := range gains {
		m.device(gain.Device).busy += gain.Nanoseconds
	}

	for _, d := range m.devices {
		d.workUntil = max(d.workUntil, busy.LastEnd(b, d.index, lookBack))
		if b.Exit != gpulog.Running {
			d.leaveOutShutdown()
			m.settle(d, len(d.held))
			continue
		}
		m.settle(d, d.countEndedBy(d.workUntil))

		if overdue := d.countOverdue(now); overdue > 0 {
			d.allowance = 0 // no work has ended since it was earned
			m.settle(d, overdue)
		}
	}
}

// takeRecords pairs the idle records with their stretches, in the order in which they were written.
func (m *Meter) takeRecords(b *gpulog.Batch) {
	idle := b.Idle
	for _, elapsed := range b.Elapsed {
		for len(idle) > 0 && idle[0].Time <= elapsed.End {
			m.device(idle[0].Device).addIdle(idle[0])
			idle = idle[1:]
		}
		m.device(elapsed.Device).hold(elapsed)
	}
	for _, record := range idle {
		m.device(record.Device).addIdle(record)
	}
}

func (m *Meter) settle(d *device, stretches int) {
	if stretches > 0 {
		m.gained = append(m.gained, d.settle(stretches))
	}
}

func (m *Meter) device(index uint8) *device {
	for _, d := range m.devices {
		if d.index == index {
			return d
		}
	}
	d := &device{index: index}
	m.devices = append(m.devices, d)
	return d
}
