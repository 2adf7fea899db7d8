package tracegen

import "fmt"

// watch counts the accesses that touch a watched range.
type watch struct {
	Base
	ranges rangesByBlock
	hits   map[Kind]*bySite[finding]
	held   int // bytes
	unseen unseen
}

func (*watch) Name() string { return "watch" }

func (w *watch) Initialize(*Launch) {
	*w = watch{ranges: rangesByBlock{}, hits: map[Kind]*bySite[finding]{Load: {}, Store: {}, Atomic: {}}}
}

func (w *watch) bytes() int { return w.held }

func (w *watch) Event(e *Event) {
	w.unseen.note(e)
	switch {
	case e.Kind == Watch:
		w.held += w.ranges.declare(e)
	case e.isAccess():
		for _, r := range w.ranges[e.Block] {
			w.countHits(e, r)
		}
	}
}

func (w *watch) countHits(e *Event, r addressRange) {
	for _, t := range e.Threads {
		if !r.overlaps(t) {
			continue
		}
		w.hits[e.Kind].at(e.Site + " " + r.name).add(func() string {
			w.held += 2 * (resultBytes + len(e.Site) + len(r.name))
			offset := int64(t.Value - r.start) // negative for an access that starts before the range
			return fmt.Sprintf("%s of %d bytes at offset %d of %s, at %s by %s",
				e.Kind, t.Bytes, offset, r.name, e.Site, e.threadName(t))
		})
	}
}

func (w *watch) Finish(r *Report) {
	if len(w.ranges) == 0 {
		return
	}
	sawAll := !w.unseen.withholds(r, w.ranges.accesses()...)
	r.findingsAmongSeen("loads", w.hits[Load], sawAll)
	r.findingsAmongSeen("stores", w.hits[Store], sawAll)
	r.findingsAmongSeen("atomics", w.hits[Atomic], sawAll)
}
