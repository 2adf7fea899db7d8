package warmup

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/idle"
)

// period has the sums of what began from its start until the next one's.
type period struct {
	start   int64
	work    map[Work]Sum
	elapsed int64 // nanoseconds
	idle    map[place]idle.Part
}

// place is where idle time was spent.
type place struct {
	reason gpulog.IdleReason
	stack  uint32
}

func newPeriod(start int64) period {
	return period{start: start, work: map[Work]Sum{}, idle: map[place]idle.Part{}}
}

func (p *period) bytes() int {
	const (
		emptyBytes = 256
		entryBytes = 64
	)
	return emptyBytes + entryBytes*(len(p.work)+len(p.idle))
}

func (p *period) addWork(work Work, more Sum) {
	sum := p.work[work]
	sum.add(more)
	p.work[work] = sum
}

func (p *period) addStretch(s idle.Stretch) {
	p.elapsed += s.Nanoseconds
	for _, part := range s.Parts {
		p.addIdle(part)
	}
}

func (p *period) addIdle(part idle.Part) {
	at := place{reason: part.Reason, stack: part.Stack}
	part.Nanoseconds += p.idle[at].Nanoseconds
	part.Calls += p.idle[at].Calls
	p.idle[at] = part
}

func (p *period) add(other *period) {
	for work, sum := range other.work {
		p.addWork(work, sum)
	}
	p.elapsed += other.elapsed
	for _, part := range other.idle {
		p.addIdle(part)
	}
}

// stretches returns its elapsed time as one stretch, or as none.
func (p *period) stretches(end int64) []idle.Stretch {
	if p.elapsed == 0 {
		return nil
	}
	parts := slices.SortedFunc(maps.Values(p.idle), func(a, b idle.Part) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Stack, b.Stack))
	})
	return []idle.Stretch{{End: end, Nanoseconds: p.elapsed, Parts: parts}}
}
