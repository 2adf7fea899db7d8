// Package warmup finds what a process did in its warm-up: from its first launch until its first rhythm began,
// or until its steps stopped being far slower than they then became.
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

// Gain is a part of the warm-up. One that has work has the length of the whole so far; its idle time may follow.
type Gain struct {
	Length    time.Duration
	Steps     gpulog.Steps
	Work      map[Work]Sum
	Stretches []idle.Stretch
}

// estimatesLag is how long after a launch light timers may count it, and credit its time.
const estimatesLag = 400 * time.Millisecond

// Rhythm is what is known of a process's steps after a batch.
type Rhythm struct {
	Began   int64        // when its first rhythm did, or 0
	Gain    gpulog.Steps // from that batch
	Changed bool         // another rhythm has taken over since
}

// Meter measures one process. Its zero value is ready.
type Meter struct {
	ledger      ledger
	pace        pace
	firstLaunch int64
	ended       int64 // when the warm-up did, as far as that is known; or 0
	isFinal     bool
	gain        Gain
}

// Gain returns what the last call of Add has found. It is valid until the next call.
func (m *Meter) Gain() Gain { return m.gain }

// Add takes in a batch, the stretches that it has settled, and the latest time that the process has shown.
func (m *Meter) Add(b *gpulog.Batch, stretches []idle.Stretch, now int64, rhythm Rhythm) {
	m.gain = Gain{}
	for _, s := range stretches {
		m.addStretch(s)
	}
	if m.isFinal {
		return
	}

	for _, e := range b.Elapsed {
		if m.firstLaunch == 0 && e.End != 0 {
			m.firstLaunch = startOf(e.End, e.Nanoseconds)
		}
	}
	m.ledger.addWork(b.Work, now-int64(estimatesLag))
	if rhythm.Began != 0 {
		m.followRhythm(rhythm, now)
	}
	if !m.isFinal && !m.ledger.charge() {
		quota.Shed(quota.Lineage, 1)
		m.Close()
	}
}

func (m *Meter) addStretch(s idle.Stretch) {
	switch {
	case s.End != 0 && startOf(s.End, s.Nanoseconds) < m.ended:
		m.gain.Stretches = append(m.gain.Stretches, s)
	case !m.isFinal:
		m.ledger.addStretch(s)
	}
}

func (m *Meter) followRhythm(rhythm Rhythm, now int64) {
	if m.firstLaunch == 0 || rhythm.Began <= m.firstLaunch { // another reader has had the warm-up
		m.Close()
		return
	}
	if m.ended == 0 {
		m.extend(rhythm.Began)
	}
	if rhythm.Changed || time.Duration(now-rhythm.Began) > longestSettling {
		m.Close()
		return
	}

	if slow, until := m.pace.add(rhythm.Gain, now); until != 0 {
		m.gain.Steps = slow
		m.extend(until)
	}
}

// extend makes all before a time a part of the warm-up.
func (m *Meter) extend(until int64) {
	m.ended = until
	taken := m.ledger.takeBefore(until)
	m.gain.Length = time.Duration(until - m.firstLaunch)
	m.gain.Work = taken.work()
	m.gain.Stretches = append(m.gain.Stretches, taken.stretches(until)...)
}

func startOf(end, nanoseconds int64) int64 { return end - nanoseconds }

// Close ends the warm-up for good, and gives back the memory.
func (m *Meter) Close() {
	m.isFinal = true
	m.pace = pace{}
	m.ledger.memory.Close()
	m.ledger = ledger{}
}
