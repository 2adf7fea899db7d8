package device

import (
	"errors"
	"maps"
	"slices"
	"time"
)

// slot is what a monitor knows of one GPU, across restarts of the driver. Monitor.mu guards it.
type slot struct {
	gpu      GPU     // as last read; its maps are never changed afterwards
	err      error   // of the last read
	worker   *worker // that made it, or nil for a GPU that has only been seen on the bus
	dropped  Dropped // in all reads
	afterXID bool    // the GPU has reported an error since its last read began

	unlisted bool // the driver did not have it when all GPUs were last read
	problems []problem
	best     bestLinks
	joules   float64 // at the last read that had them

	due      time.Time // when it counts as down, unless a read ends first
	watchdog *time.Timer
	overdue  bool

	changed time.Time // when it last changed, or zero if that has been handed on
	shown   bool      // the sink has heard of it
}

// round is the readings of one GPU that were taken together. Each round replaces the one before.
type round struct {
	gpu  GPU
	time time.Time
}

// slotOf returns the slot of a worker's GPU, and adds it if it is new. The UUID decides if it is known,
// because indexes shift when a GPU is lost. It needs m.mu.
func (m *Monitor) slotOf(w *worker, uuid string) *slot {
	couldBe := func(s *slot) bool { return uuid == "" || s.gpu.UUID == "" }
	for _, matches := range []func(*slot) bool{
		func(s *slot) bool { return uuid != "" && s.gpu.UUID == uuid },
		func(s *slot) bool { return couldBe(s) && s.worker == w },
		func(s *slot) bool { return couldBe(s) && s.gpu.Index == w.index },
	} {
		if i := slices.IndexFunc(m.slots, matches); i >= 0 {
			return m.slots[i]
		}
	}
	return m.addSlot(w.index, w)
}

func (m *Monitor) addSlot(index int, w *worker) *slot {
	s := &slot{gpu: GPU{Index: index}, worker: w}
	s.watchdog = time.AfterFunc(Deadline, func() { m.checkDue(s) })
	m.slots = append(m.slots, s)
	return s
}

func (s *slot) expectWithin(d time.Duration) {
	s.due = time.Now().Add(d)
	s.watchdog.Reset(d)
}

// checkDue declares a GPU down if its read hangs, or if it is no longer being read.
func (m *Monitor) checkDue(s *slot) {
	m.mu.Lock()
	defer m.mu.Unlock()
	now := time.Now()
	if s.overdue || now.Before(s.due) { // a read may have ended while this call waited for the lock
		return
	}
	s.overdue = true
	if !s.denied() {
		s.changed = now
		m.judge()
	}
}

func (s *slot) update(w *worker, gpu GPU, dropped Dropped, err error) {
	gpu.Index = w.index
	if gpu.UUID == "" {
		gpu.UUID = s.gpu.UUID
		gpu.Facts = s.gpu.Facts
	}
	s.gpu = gpu
	s.err = err
	s.worker = w
	s.overdue = false
	s.unlisted = false
	s.dropped.Failed += dropped.Failed
	s.dropped.Impossible += dropped.Impossible

	if !s.denied() || s.shown {
		s.changed = time.Now()
	}
}

// answered reports whether the last read succeeded.
func (s *slot) answered() bool { return s.gpu.UUID != "" && s.err == nil }

func (s *slot) isUp() bool { return s.answered() && !s.overdue }

// denied reports a GPU that is not ours to see. One that was ours, and no longer is, counts as down.
func (s *slot) denied() bool { return s.gpu.UUID == "" && errors.Is(s.err, ErrDenied) }

// takeRound returns what the sink is to be told. A GPU that is down has no readings but the monitor's own.
func (s *slot) takeRound() round {
	up := s.isUp()
	r := round{gpu: s.gpu, time: s.changed}
	r.gpu.Values = Values{
		droppedFailed:     float64(s.dropped.Failed),
		droppedImpossible: float64(s.dropped.Impossible),
	}
	if up {
		maps.Copy(r.gpu.Values, s.gpu.Values)
		r.gpu.Instances = cloneParts(s.gpu.Instances)
	} else {
		r.gpu.Usage = nil
		r.gpu.Instances = nil
	}
	// A round without this reading takes back a GPU that was slow to say that it is not ours.
	if !s.denied() {
		r.gpu.Values[Up] = oneIf(up)
		addHealth(&r.gpu, s.problems)
	}

	s.changed = time.Time{}
	s.shown = !s.denied()
	return r
}
