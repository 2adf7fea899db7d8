package tracegen

import (
	"slices"
	"unsafe"
)

// addressRange is a range of memory that a kernel declared, with a Watch or a Bounds event.
type addressRange struct {
	name  string
	space Space
	start uint64
	bytes uint64
}

// overlaps reports whether a thread's access has any byte in the range.
func (r *addressRange) overlaps(t Thread) bool {
	return t.Space == r.space && t.Value < r.start+r.bytes && t.Value+t.Bytes > r.start
}

// contains reports whether a thread's access has all of its bytes in the range.
func (r *addressRange) contains(t Thread) bool {
	return t.Space == r.space && t.Value >= r.start && t.Value+t.Bytes <= r.start+r.bytes
}

// rangesByBlock holds the ranges of each thread block, since blocks may declare different ones.
type rangesByBlock map[blockIndex][]addressRange

// maxRangesInBlock bounds the search for each access. A block whose threads each declare a range fits.
const maxRangesInBlock = 1024

// declare adds the ranges of an event's threads, which are often all the same one. It returns the bytes that they take.
func (all rangesByBlock) declare(e *Event) (bytes int) {
	for _, t := range e.Threads {
		known := all[e.Block]
		r := addressRange{name: e.Name, space: t.Space, start: t.Value, bytes: t.Bytes}
		if len(known) < maxRangesInBlock && !slices.Contains(known, r) {
			all[e.Block] = append(known, r)
			bytes += (cap(all[e.Block]) - cap(known)) * int(unsafe.Sizeof(r))
		}
	}
	return bytes
}

// accesses returns the effects that can touch the ranges.
func (all rangesByBlock) accesses() []effect {
	var effects []effect
	for _, ranges := range all {
		for _, r := range ranges {
			if e := accessesTo(r.space); !slices.Contains(effects, e) {
				effects = append(effects, e)
			}
		}
	}
	return effects
}
