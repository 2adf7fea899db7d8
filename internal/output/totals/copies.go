package totals

import (
	"cmp"
	"slices"
)

// Copies is those in one direction, with one kind of memory on the host.
type Copies struct {
	Direction             string
	Memory                HostMemory
	Calls, Bytes, Seconds float64
}

// HostMemory says what is known of the host's side of some copies.
type HostMemory string

// The kinds of it.
const (
	AnyMemory HostMemory = ""
	Pageable  HostMemory = "pageable"
	Pinned    HostMemory = "pinned"
	// Remaining is what is not known to be pageable, where only some of the sources tell.
	Remaining HostMemory = "the rest"
)

const (
	allCopies      = "gpu_memcpy_"
	pageableCopies = "gpu_memcpy_pageable_"
)

// Copies returns those that there were, the longest first.
func (t Totals) Copies() []Copies {
	pageable := t.copiesByDirection(pageableCopies)
	seriesOfAll := t.seriesByDirection(allCopies)
	seriesOfPageable := t.seriesByDirection(pageableCopies)

	var all []Copies
	for direction, rest := range t.copiesByDirection(allCopies) {
		if part, isTold := pageable[direction]; isTold {
			part.Memory = Pageable
			all = append(all, part)
			rest = rest.without(part)
			switch {
			case seriesOfPageable[direction] >= seriesOfAll[direction]:
				rest.Memory = Pinned
			case !part.isEmpty():
				rest.Memory = Remaining
			}
		}
		all = append(all, rest)
	}

	all = slices.DeleteFunc(all, Copies.isEmpty)
	slices.SortFunc(all, func(a, b Copies) int {
		return cmp.Or(
			cmp.Compare(b.Seconds, a.Seconds),
			cmp.Compare(a.Direction, b.Direction),
			cmp.Compare(a.Memory, b.Memory),
		)
	})
	return all
}

func (c Copies) isEmpty() bool { return c.Calls+c.Bytes+c.Seconds == 0 }

func (c Copies) without(part Copies) Copies {
	c.Calls = max(0, c.Calls-part.Calls)
	c.Bytes = max(0, c.Bytes-part.Bytes)
	if differ(c.Seconds, part.Seconds) {
		c.Seconds = max(0, c.Seconds-part.Seconds)
	} else {
		c.Seconds = 0
	}
	return c
}

func (t Totals) copiesByDirection(prefix string) map[string]Copies {
	calls := t.By(prefix+"operations_total", "direction")
	seconds := t.By(prefix+"seconds_total", "direction")

	copies := map[string]Copies{}
	for direction, bytes := range t.By(prefix+"bytes_total", "direction") {
		copies[direction] = Copies{Direction: direction, Calls: calls[direction], Bytes: bytes, Seconds: seconds[direction]}
	}
	return copies
}

// seriesByDirection counts the series. A source that tells pageable copies from pinned has both families, if only at 0.
func (t Totals) seriesByDirection(prefix string) map[string]int {
	series := map[string]int{}
	for s := range t.Each(prefix + "bytes_total") {
		series[s.Label("direction")]++
	}
	return series
}
