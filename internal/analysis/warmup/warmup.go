// Package warmup finds what a process did in its warm-up: from its first launch until its first rhythm began.
//
// That a rhythm has begun is known only seconds or minutes later. Until then a ledger keeps sums by period of time.
// Old periods are joined, so the warm-up is rounded up by a small part of the time that it took to confirm the rhythm.
package warmup

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/idle"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Work names a kernel on a device, or a graph.
type Work struct {
	Kind   gpulog.WorkKind
	Device uint8
	ID     uint32 // of the kernel's name, or of the graph
}

// Sum is that of some launches.
type Sum struct {
	Launches    uint64
	Nanoseconds int64
}

func (s *Sum) add(more Sum) {
	s.Launches += more.Launches
	s.Nanoseconds += more.Nanoseconds
}

// Gain is a part of the warm-up. The first has its length and all of its work; idle time may follow.
type Gain struct {
	Length    time.Duration
	Work      map[Work]Sum
	Stretches []idle.Stretch
}

// estimatesLag is how long after a launch light timers may count it, and credit its time.
const estimatesLag = 400 * time.Millisecond

// Meter measures one process. Its zero value is ready.
type Meter struct {
	ledger      ledger
	firstLaunch int64
	ended       int64 // when the warm-up did, or 0
	givenUp     bool
	gain        Gain
}

// Gain returns what the last call of Add has found. It is valid until the next call.
func (m *Meter) Gain() Gain { return m.gain }

// Add takes in a batch, the stretches that it has settled, the latest time that the process has shown, and when its
// first rhythm began, or 0.
func (m *Meter) Add(b *gpulog.Batch, stretches []idle.Stretch, now, rhythmBegan int64) {
	m.gain = Gain{}
	if m.givenUp {
		return
	}
	if m.ended != 0 {
		m.takeLateStretches(stretches)
		return
	}

	for _, e := range b.Elapsed {
		if m.firstLaunch == 0 && e.End != 0 {
			m.firstLaunch = startOf(e.End, e.Nanoseconds)
		}
	}
	m.ledger.addWork(b.Work, now-int64(estimatesLag))
	for _, s := range stretches {
		m.ledger.addStretch(s)
	}

	switch {
	case rhythmBegan != 0 && (m.firstLaunch == 0 || rhythmBegan <= m.firstLaunch): // another reader has had the warm-up
		m.giveUp()
	case rhythmBegan != 0:
		m.ended = rhythmBegan
		m.gain = m.ledger.before(m.ended)
		m.gain.Length = time.Duration(m.ended - m.firstLaunch)
		m.Close()
	case !m.ledger.charge():
		quota.Shed(quota.Lineage, 1)
		m.giveUp()
	}
}

func (m *Meter) giveUp() {
	m.givenUp = true
	m.Close()
}

func (m *Meter) takeLateStretches(stretches []idle.Stretch) {
	for _, s := range stretches {
		if s.End != 0 && startOf(s.End, s.Nanoseconds) < m.ended {
			m.gain.Stretches = append(m.gain.Stretches, s)
		}
	}
}

func startOf(end, nanoseconds int64) int64 { return end - nanoseconds }

// Close gives back the memory.
func (m *Meter) Close() {
	m.ledger.memory.Close()
	m.ledger = ledger{}
}
