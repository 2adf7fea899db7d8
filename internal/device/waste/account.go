package waste

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// answer is how a GPU stands with its readings.
type answer int

const (
	fresh answer = iota
	down         // it did not answer
	stale        // it may be well, but the exporter is held up
)

func answerOf(g *device.GPU) answer {
	_, wasAsked := g.Values[device.Up]
	switch {
	case !wasAsked:
		return stale
	case !g.Up():
		return down
	default:
		return fresh
	}
}

// account is how far one GPU has been counted.
type account struct {
	gpu    device.GPU // as it was then
	until  time.Time
	users  map[string]weights // of its partitions then, by UUID
	energy energyMeter
	tensor counter
}

// holdings is what the schedulers say.
type holdings struct {
	byUUID   map[string][]pods.Allocation
	coverage pods.Coverage
}

// advance counts the interval of a GPU that ends now. For a new account that has no length.
func (l *Ledger) advance(a *account, g *device.GPU, held holdings, now time.Time) {
	elapsed := now.Sub(a.until)
	forced := l.forcedState(a, g, elapsed)
	partitions := partitionsOf(g, held.byUUID)
	entries := l.split(a, partitions, held.coverage)
	a.gpu = *g
	a.until = now

	interval := interval{entries: entries, forced: forced, seconds: elapsed.Seconds(), end: now}
	l.countSeconds(interval)
	l.countJoules(a, interval)
	if forced != unknown {
		l.countTensor(a, interval, partitions)
	}
}

// forcedState returns the state that a whole interval is in, whatever the readings at its end say, or "".
func (l *Ledger) forcedState(a *account, g *device.GPU, elapsed time.Duration) state {
	before := answerOf(&a.gpu)
	missedReadings := before == fresh && elapsed > 2*l.options.Interval+device.Deadline
	switch {
	case before == stale || answerOf(g) == stale || missedReadings:
		return unknown
	case before == down || g.OutOfService():
		return unhealthy
	default:
		return ""
	}
}

func (l *Ledger) split(a *account, partitions []*partition, coverage pods.Coverage) []entry {
	if len(partitions) == 0 {
		return []entry{{state: unknown, share: 1}}
	}
	s := splitter{labels: l.options.PodLabels, coverage: coverage, before: a.users, after: map[string]weights{}}
	for _, p := range partitions {
		s.split(p)
	}
	a.users = s.after
	return s.entries
}

// interval is the time of one GPU between two readings.
type interval struct {
	entries []entry
	forced  state // if set, it takes the place of the entries' states
	seconds float64
	end     time.Time
}

// count adds to one counter of each entry's owner.
func (l *Ledger) count(i interval, m measure, amount func(entry) float64) {
	if i.seconds <= 0 {
		return
	}
	for _, e := range i.entries {
		l.table.add(e.owner, cmp.Or(i.forced, e.state), m, amount(e), i.end)
	}
}

func (l *Ledger) countSeconds(i interval) {
	l.count(i, inSeconds, func(e entry) float64 { return e.share * i.seconds })
}

func (l *Ledger) countJoules(a *account, i interval) {
	counter, found := a.gpu.Values["energy_joules_total"]
	if !found {
		a.energy.skip(cmp.Or(i.forced, unknown), i.seconds)
		return
	}

	joules, skipped := a.energy.read(counter, i.seconds)
	for s, amount := range skipped {
		l.table.add(nobody, s, inJoules, amount, i.end)
	}
	// After an XID a GPU is read out of turn, too soon for the counter to tell its power.
	if i.forced == "" && i.seconds >= l.options.Interval.Seconds()/2 {
		a.energy.learn(i.entries, joules, i.seconds)
	}

	quiet, working := a.energy.rates(i.entries, joules, i.seconds)
	l.count(i, inJoules, func(e entry) float64 {
		if e.isQuiet() {
			return e.share * quiet
		}
		return e.share * working
	})
}

// countTensor also gives a counter to the entries with no work. So its series show whose time was measured.
func (l *Ledger) countTensor(a *account, i interval, partitions []*partition) {
	measured := slices.ContainsFunc(partitions, func(p *partition) bool { return !math.IsNaN(p.tensor) })
	clock, clockFound := a.gpu.Values["clock_hertz/sm"]
	maxClock := a.gpu.Values["clock_max_hertz/sm"]
	if !measured || !clockFound || maxClock == 0 {
		return
	}

	atFullClock := i.seconds * clock / maxClock
	l.count(i, inTensorSeconds, func(e entry) float64 { return e.tensor * atFullClock })
	for _, e := range i.entries {
		a.tensor.add(e.tensor*atFullClock, i.end)
	}
}
