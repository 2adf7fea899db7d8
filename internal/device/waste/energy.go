package waste

import "math"

const (
	// maxWatts is more than any board draws. A counter that has grown faster has jumped.
	maxWatts = 10e3
	// counterLag is the most seconds by which a board's energy counter is behind.
	counterLag = 1
	// quietEnough is the share of an interval that must be without work for its power to count as idle power.
	quietEnough = 0.99
)

// energyMeter follows one board's energy counter.
type energyMeter struct {
	started   bool
	last      float64           // the counter's last reading
	unmetered map[state]float64 // the seconds since then, in intervals that ended with no reading
	idleWatts float64           // 0 until it has been seen
}

// skip notes an interval at whose end the counter could not be read.
func (m *energyMeter) skip(s state, seconds float64) {
	if m.started {
		m.unmetered[s] += seconds
	}
}

// read returns the joules of the interval that ends with a reading, and of those that were skipped before it.
// They share what the counter has gained by their lengths.
func (m *energyMeter) read(counter, seconds float64) (joules float64, skipped map[state]float64) {
	skipped = m.unmetered
	allSeconds := seconds
	for _, length := range skipped {
		allSeconds += length
	}
	if m.started && allSeconds == 0 {
		return 0, nil // the next interval gets what there is
	}

	gain := counter - m.last
	if gain < 0 { // the driver was loaded again, and has counted from 0
		gain = counter
	}
	if !m.started || gain > maxWatts*(allSeconds+counterLag) {
		gain = 0
	}
	m.started = true
	m.last = counter
	m.unmetered = map[state]float64{}
	if gain == 0 {
		return 0, nil
	}

	for s, length := range skipped {
		skipped[s] = gain * length / allSeconds
	}
	return gain * seconds / allSeconds, skipped
}

func (e entry) isQuiet() bool { return e.state == idle || e.state == unallocated }

func quietShare(entries []entry) (share float64) {
	for _, e := range entries {
		if e.isQuiet() {
			share += e.share
		}
	}
	return share
}

// learn keeps the power of an interval in which the board did no work.
func (m *energyMeter) learn(entries []entry, joules, seconds float64) {
	if quietShare(entries) >= quietEnough {
		m.idleWatts = joules / seconds
	}
}

// rates divides an interval's joules. They are those for a whole share of quiet time, and of other time.
// Quiet time costs the board's idle power, and work the rest. Until idle power is known, all time costs the same.
func (m *energyMeter) rates(entries []entry, joules, seconds float64) (quiet, working float64) {
	share := quietShare(entries)
	if m.idleWatts == 0 || share >= quietEnough {
		return joules, joules
	}
	quiet = math.Min(m.idleWatts*seconds, joules)
	return quiet, (joules - quiet*share) / (1 - share)
}
