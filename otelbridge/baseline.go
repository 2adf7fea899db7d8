package otelbridge

import (
	"time"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/codes"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	// slowFactor is how many times the longest recent duration makes a record slow.
	slowFactor = 2
	// decayShift makes the longest recent duration shrink by one part in 1,024 with each record.
	decayShift = 10
	// rareAfter is how long something must have had no span to be rare.
	rareAfter = int64(10 * time.Second)
)

// baseline is how one kernel, or one region, usually behaves.
type baseline struct {
	longest int64 // of its recent durations
	rareAt  int64 // the time from which it is rare
}

// observe takes in a record's duration, and reports whether the record is notable: slow, or rare.
func (b *baseline) observe(duration, now int64) (notable bool) {
	slow := duration > slowFactor*b.longest
	b.longest = max(duration, b.longest-b.longest>>decayShift)
	return slow || now >= b.rareAt
}

// gotSpan notes that one of its records has become a span.
func (b *baseline) gotSpan(now int64) { b.rareAt = now + rareAfter }

// baselines are those of one process.
type baselines struct {
	kernels     baselineList // by the name's id
	regions     baselineList // by the name's id
	otherWork   baselineList // by otherWorkSlot
	collectives baselineList // by operation
	account     quota.Account
}

// ofWork returns the baseline of a record. It is valid until the next call.
func (b *baselines) ofWork(w *gpulog.Work) *baseline {
	list := &b.kernels
	slot := w.Name
	if w.Kind != gpulog.Kernel {
		list = &b.otherWork
		slot = otherWorkSlot(w)
	}
	return list.at(slot, &b.account)
}

// ofKnownKernel is ofWork for most records, and returns nil for the others. It is small enough to be inlined.
func (b *baselines) ofKnownKernel(w *gpulog.Work) *baseline {
	if w.Kind != gpulog.Kernel || int(w.Name) >= len(b.kernels.slots) {
		return nil
	}
	return &b.kernels.slots[w.Name]
}

// otherWorkSlot tells graphs, directions of copies and modeled kernels apart, as far as a bounded list can.
// Two that share a slot only make each other a little more or less notable.
func otherWorkSlot(w *gpulog.Work) uint32 {
	return (w.Graph+w.Name)%maxCached*uint32(codes.Directions) + uint32(w.Direction)
}

// baselineList has a power of two of slots. Once there is no memory for more, numbers share them.
type baselineList struct {
	slots []baseline
	full  bool
}

const (
	leastBaselines = 16
	baselineBytes  = int(unsafe.Sizeof(baseline{}))
)

func (l *baselineList) at(i uint32, account *quota.Account) *baseline {
	if int(i) >= len(l.slots) && !l.full {
		l.grow(int(i), account)
	}
	return &l.slots[int(i)&(len(l.slots)-1)]
}

func (l *baselineList) grow(i int, account *quota.Account) {
	for i >= len(l.slots) {
		added := max(len(l.slots), leastBaselines)
		if l.slots == nil {
			account.Force(added * baselineBytes)
		} else if !account.TakeShare(added * baselineBytes) {
			l.full = true
			return
		}
		longer := make([]baseline, len(l.slots)+added)
		copy(longer, l.slots)
		l.slots = longer
	}
}
