package tracegen

import (
	"fmt"
	"slices"
)

// extent is a range that a kernel declared.
type extent struct {
	name         string
	space        Space
	start, bytes uint64
}

// maxExtents bounds the search for each access. A block whose threads each declare a range fits.
const maxExtents = 1024

// extents holds the ranges of each thread block, since blocks may declare different ones.
type extents map[[3]uint32][]extent

func (x extents) declare(e *Event) {
	for _, t := range e.Threads {
		if r := (extent{e.Name, t.Space, t.Value, t.Bytes}); len(x[e.Block]) < maxExtents && !slices.Contains(x[e.Block], r) {
			x[e.Block] = append(x[e.Block], r)
		}
	}
}

// watch counts the accesses that touch a watched range.
type watch struct {
	Base
	ranges extents
	hits   map[Kind]*bySite[faults]
}

func (*watch) Name() string { return "watch" }
func (w *watch) Initialize(*Launch) {
	*w = watch{ranges: extents{}, hits: map[Kind]*bySite[faults]{Load: {}, Store: {}, Atomic: {}}}
}

func (w *watch) Event(e *Event) {
	if e.Kind == Watch {
		w.ranges.declare(e)
	}
	if !e.IsAccess() {
		return
	}
	for _, r := range w.ranges[e.Block] {
		for _, t := range e.Threads {
			if t.Space == r.space && t.Value < r.start+r.bytes && t.Value+t.Bytes > r.start {
				w.hits[e.Kind].at(e.Site + " " + r.name).add(func() string {
					return fmt.Sprintf("%s of %d bytes at offset %d of %s, at %s by %s", e.Kind, t.Bytes, int64(t.Value-r.start), r.name, e.Site, e.Who(t))
				})
			}
		}
	}
}

func (w *watch) Finish(r *Report) {
	for _, kind := range []Kind{Load, Store, Atomic} {
		if len(w.ranges) > 0 {
			reportFaults(r, string(kind)+"s", w.hits[kind])
		}
	}
}
