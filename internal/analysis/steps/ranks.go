package steps

import (
	"math"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	// loadHalfLife is how fast a device's past work stops counting for its load.
	loadHalfLife = 5 * time.Minute
	// One load is heavier than another if it is so many times as large.
	heavierBy = 2
)

// Ranks sees to it that a rank's steps are counted once, however many processes and devices it has. They are those of
// the one that does the most work. Its zero value is ready.
type Ranks struct {
	byKey map[rankKey]*rank
}

type rankKey struct{ workload, rank string }

type rank struct {
	key      rankKey
	devices  int
	pacer    *device // whose steps count, or nil
	heaviest *device // or nil

	countedUntil int64 // the end of the last step
}

func (r *Ranks) join(p *gpulog.Process) *rank {
	if r.byKey == nil {
		r.byKey = map[rankKey]*rank{}
	}
	key := rankKey{workload: p.Workload(), rank: p.Rank()}
	if r.byKey[key] == nil {
		r.byKey[key] = &rank{key: key}
	}
	r.byKey[key].devices++
	return r.byKey[key]
}

func (r *Ranks) leave(d *device) {
	if d.rank.pacer == d {
		d.rank.pacer = nil
	}
	if d.rank.heaviest == d {
		d.rank.heaviest = nil
	}
	d.rank.devices--
	if d.rank.devices == 0 {
		delete(r.byKey, d.rank.key)
	}
}

// weigh takes a device whose load has grown.
func (r *rank) weigh(d *device) {
	if r.heaviest == nil || d.load.nanoseconds > r.heaviest.load.nanoseconds {
		r.heaviest = d
	}
}

// offer takes a device's steps up to some time, and returns those that are the rank's.
func (r *rank) offer(d *device, steps gpulog.Steps, end int64) gpulog.Steps {
	if r.heaviest != nil && r.heaviest.load.isHeavierThan(d.load) {
		return gpulog.Steps{}
	}
	if !r.isPacedBy(d) {
		if r.pacer != nil && !d.load.isHeavierThan(r.pacer.load) {
			return gpulog.Steps{}
		}
		r.pacer = d
		steps = lastOf(steps, end-r.countedUntil)
	}
	r.countedUntil = end
	return steps
}

// lastOf returns as many of some steps as fit in a time.
func lastOf(steps gpulog.Steps, nanoseconds int64) gpulog.Steps {
	if steps.Nanoseconds <= nanoseconds {
		return steps
	}
	mean := max(1, steps.Nanoseconds/int64(steps.Count))
	count := max(0, nanoseconds/mean)
	return gpulog.Steps{Count: uint64(count), Nanoseconds: count * mean}
}

func (r *rank) isPacedBy(d *device) bool { return r.pacer == d }

// load is the recent busy time of a process on a device.
type load struct {
	nanoseconds float64
	at          int64
}

func (l *load) fade(now int64) {
	if l.at != 0 && now > l.at {
		l.nanoseconds *= math.Exp2(-float64(now-l.at) / float64(loadHalfLife))
	}
	l.at = now
}

func (l load) isHeavierThan(other load) bool { return l.nanoseconds > heavierBy*other.nanoseconds }
