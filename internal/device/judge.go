package device

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// bestLinks are the most lanes and NVLinks that a GPU has had up.
type bestLinks struct{ lanes, nvlinks float64 }

func (b bestLinks) with(other bestLinks) bestLinks {
	return bestLinks{lanes: max(b.lanes, other.lanes), nvlinks: max(b.nvlinks, other.nvlinks)}
}

// learnFrom keeps what a GPU's latest read says for its later health. It needs m.mu.
func (m *Monitor) learnFrom(s *slot) {
	values := s.gpu.Values
	s.best = s.best.with(bestLinks{lanes: values[lanes], nvlinks: values[linksUp]})

	joules, known := values[energy]
	if !known {
		return
	}
	if joules < s.joules { // the counter starts afresh with the driver
		m.lasting.forget(func(r XIDReport) bool { return r.concerns(&s.gpu) })
	}
	s.joules = joules
}

// judge finds each GPU's problems, and has those that changed handed on. It needs m.mu.
func (m *Monitor) judge() {
	for _, s := range m.slots {
		isPending := s.gpu.UUID == "" && s.err == nil && !s.overdue
		if s.denied() || isPending {
			continue
		}
		problems := append(m.symptomsOf(s), m.lasting.problemsOf(&s.gpu)...)
		if slices.Equal(problems, s.problems) {
			continue
		}
		s.problems = problems
		s.changed = cmp.Or(s.changed, time.Now())
	}
	m.notify()
}

func (m *Monitor) symptomsOf(s *slot) []problem {
	if !s.isUp() {
		return []problem{m.whyDown(s)}
	}

	usual := m.baselineOf(s)
	var problems []problem
	for _, symptom := range symptoms {
		if !symptom.shows(s.gpu.Values, usual) {
			continue
		}
		p := problem{name: symptom.name, remedy: symptom.remedy}
		if !slices.Contains(s.problems, p) {
			m.options.Log.Warn("A GPU is not healthy",
				"gpu", s.gpu.Index, "uuid", s.gpu.UUID, "problem", symptom.meaning, "remedy", p.remedy.String())
		}
		problems = append(problems, p)
	}
	return problems
}

func (m *Monitor) whyDown(s *slot) problem {
	switch {
	case m.driverErr != nil:
		return noDriver
	case errors.Is(s.err, ErrLost):
		return lost
	case s.unlisted:
		return missing
	default:
		return notAnswering
	}
}

func (m *Monitor) baselineOf(s *slot) baseline {
	var peers bestLinks
	for _, other := range m.slots {
		if other.gpu.Facts[FactName] == s.gpu.Facts[FactName] {
			peers = peers.with(other.best)
		}
	}
	slotLanes := float64(m.onBus[s.gpu.Facts[FactBusID]].SlotLanes)
	return baseline{ownLinks: s.best.nvlinks, peerLinks: peers.nvlinks, lanes: cmp.Or(slotLanes, peers.lanes)}
}
