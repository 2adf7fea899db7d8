package warmup

import (
	"math"
	"slices"
	"time"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/idle"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	shortestPeriod = 50 * time.Millisecond
	mostPeriods    = 24
)

// ledger has sums by the time at which they began.
type ledger struct {
	periods []period // in order

	// The kernels of the last period, by the ids of their names. A map would cost each record several times as much.
	kernels []Sum
	used    []uint32 // those of the ids that have a sum
	device  uint8    // of them all

	memory quota.Account
}

// addWork takes records in about the order of their times. Those that have none are put at unplacedAt.
func (l *ledger) addWork(work []gpulog.Work, unplacedAt int64) {
	for i := range work {
		w := &work[i]
		if w.Kind != gpulog.Kernel && w.Kind != gpulog.Graph || w.Flags&gpulog.SampledNode != 0 {
			continue
		}
		start := w.Start
		if w.Flags&gpulog.Folded != 0 {
			start = unplacedAt
		}
		if l.isPastLastPeriod(start) {
			l.beginPeriod(start)
		}

		sum := Sum{Launches: uint64(w.Count), Nanoseconds: w.Duration()}
		if w.Kind == gpulog.Graph {
			l.last().addWork(Work{Kind: gpulog.Graph, ID: w.Graph}, sum)
		} else {
			l.kernel(w).add(sum)
		}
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

func (l *ledger) isPastLastPeriod(at int64) bool {
	return len(l.periods) == 0 || at-l.last().start >= int64(shortestPeriod)
}

// countBefore returns how many periods start before a time.
func (l *ledger) countBefore(at int64) int {
	count := slices.IndexFunc(l.periods, func(p period) bool { return p.start >= at })
	if count < 0 {
		return len(l.periods)
	}
	return count
}

func (l *ledger) beginPeriod(start int64) {
	l.closeKernels()
	l.periods = append(l.periods, newPeriod(start))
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

func (l *ledger) kernel(w *gpulog.Work) *Sum {
	if w.Device != l.device {
		l.closeKernels()
		l.device = w.Device
	}
	if missing := int(w.Name) + 1 - len(l.kernels); missing > 0 {
		l.kernels = append(l.kernels, make([]Sum, missing)...)
	}
	if l.kernels[w.Name] == (Sum{}) {
		l.used = append(l.used, w.Name)
	}
	return &l.kernels[w.Name]
}

func (l *ledger) closeKernels() {
	for _, id := range l.used {
		l.last().addWork(Work{Kind: gpulog.Kernel, Device: l.device, ID: id}, l.kernels[id])
		l.kernels[id] = Sum{}
	}
	l.used = l.used[:0]
}

// before returns the sums of the periods that start before a time.
func (l *ledger) before(end int64) Gain {
	l.closeKernels()
	all := newPeriod(0)
	for i := range l.countBefore(end) {
		all.add(&l.periods[i])
	}
	return Gain{Work: all.work, Stretches: all.stretches(end)}
}

// charge reports whether there is memory for the ledger as it is now.
func (l *ledger) charge() bool {
	bytes := cap(l.kernels) * int(unsafe.Sizeof(Sum{}))
	for i := range l.periods {
		bytes += l.periods[i].bytes()
	}
	l.memory.Use = quota.Lineage
	more := bytes - l.memory.Bytes()
	return more <= 0 || l.memory.TakeShare(more)
}
