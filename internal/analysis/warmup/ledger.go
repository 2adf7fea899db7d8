package warmup

import (
	"math"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/idle"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	// A new period lasts for a part of the ledger's age, within these bounds.
	shortestPeriod = 50 * time.Millisecond
	longestPeriod  = time.Second
	periodsInAge   = 256

	mostPeriods = 24
)

// ledger has sums by the time at which they began.
type ledger struct {
	periods  []period // in order
	lastEnds int64    // when the last of them does

	memory quota.Account
}

// addWork takes records in about the order of their times. Those that have none are put at unplacedAt.
func (l *ledger) addWork(work []gpulog.Work, unplacedAt int64) {
	for {
		work = work[l.addUsualKernels(work):]
		if len(work) == 0 {
			return
		}
		l.addAny(&work[0], unplacedAt)
		work = work[1:]
	}
}

// addUsualKernels is the hot path. It takes records for as long as they are plain launches on one device, for which the
// last period has a place.
func (l *ledger) addUsualKernels(work []gpulog.Work) (taken int) {
	if len(work) == 0 || len(l.periods) == 0 {
		return 0
	}
	device := work[0].Device
	kernels := l.last().kernelsOn(device, 0)
	for i := range work {
		w := &work[i]
		isPlain := w.Kind == gpulog.Kernel && w.Flags == 0 && w.Device == device
		if !isPlain || w.Start >= l.lastEnds || int(w.Name) >= len(kernels) {
			return i
		}
		kernels[w.Name].add(sumOf(w))
	}
	return len(work)
}

func sumOf(w *gpulog.Work) Sum { return Sum{Launches: uint64(w.Count), Nanoseconds: w.Duration()} }

func (l *ledger) addAny(w *gpulog.Work, unplacedAt int64) {
	if w.Kind != gpulog.Kernel && w.Kind != gpulog.Graph || w.Flags&gpulog.SampledNode != 0 {
		return
	}
	start := w.Start
	if w.Flags&gpulog.Folded != 0 {
		start = unplacedAt
	}
	if len(l.periods) == 0 || start >= l.lastEnds {
		l.beginPeriod(start)
	}

	if w.Kind == gpulog.Graph {
		l.last().addGraph(w.Graph, sumOf(w))
	} else {
		l.last().kernelsOn(w.Device, int(w.Name)+1)[w.Name].add(sumOf(w))
	}
}

func (l *ledger) addStretch(s idle.Stretch) {
	start := startOf(s.End, s.Nanoseconds)
	if len(l.periods) == 0 {
		l.beginPeriod(start)
	}
	l.periods[max(0, l.countBefore(start)-1)].addStretch(s)
}

func (l *ledger) last() *period { return &l.periods[len(l.periods)-1] }

// countBefore returns how many periods start before a time.
func (l *ledger) countBefore(at int64) int {
	count := slices.IndexFunc(l.periods, func(p period) bool { return p.start >= at })
	if count < 0 {
		return len(l.periods)
	}
	return count
}

func (l *ledger) beginPeriod(start int64) {
	next := newPeriod(start)
	if len(l.periods) > 0 {
		next.makeRoomLike(l.last())
	}
	l.periods = append(l.periods, next)

	age := time.Duration(start - l.periods[0].start)
	l.lastEnds = start + int64(min(max(shortestPeriod, age/periodsInAge), longestPeriod))
	if len(l.periods) > mostPeriods {
		l.joinTwoPeriods()
	}
}

// joinTwoPeriods picks the neighbours that are shortest for their age.
func (l *ledger) joinTwoPeriods() {
	first := 0
	least := math.Inf(1)
	for i := range len(l.periods) - 2 {
		length := float64(l.periods[i+2].start - l.periods[i].start)
		age := float64(l.last().start - l.periods[i].start)
		if length/age < least {
			first = i
			least = length / age
		}
	}
	l.periods[first].add(&l.periods[first+1])
	l.periods = slices.Delete(l.periods, first+1, first+2)
}

// takeBefore removes the periods that start before a time, and returns their sums.
func (l *ledger) takeBefore(end int64) period {
	all := newPeriod(0)
	count := l.countBefore(end)
	for i := range count {
		all.add(&l.periods[i])
	}
	l.periods = slices.Delete(l.periods, 0, count)
	return all
}

// charge reports whether there is memory for the ledger as it is now.
func (l *ledger) charge() bool {
	bytes := 0
	for i := range l.periods {
		bytes += l.periods[i].bytes()
	}
	l.memory.Use = quota.Lineage
	more := bytes - l.memory.Bytes()
	return more <= 0 || l.memory.TakeShare(more)
}
