package exporter

import (
	"cmp"
	"slices"
	"time"
)

const (
	// heavyShare is the share of the weight since the last scrape that gets a row a place, whatever came before.
	// The manual promises 5%, and evictions can hide a little of a row's weight.
	heavyShare = 0.04
	// displacingFactor is how many times a row's priority any other candidate needs to take its place. The margin keeps
	// rows of about equal priority from changing places at each scrape.
	displacingFactor = 2
	// placesPerRetired bounds the rows that such candidates retire to about a quarter of the cap.
	placesPerRetired = 4
	// Heavy rows retire up to as many as the cap, or this many if that is more. Then the oldest go early. A scrape has
	// at most 25 heavy rows, so even those have been in several scrapes.
	minRetired = 128
)

// contest gives a table's places to its candidates, at one scrape.
type contest struct {
	*table
	now     time.Time
	heavy   float64 // the weight that a heavy row exceeds
	holders []*row  // those that had a place before, the weakest last
	retired []*row
	free    int // places
}

func newContest(t *table, now time.Time, weight float64, hasEnded func(workload string) bool) *contest {
	c := &contest{table: t, now: now, heavy: heavyShare * weight}
	for _, r := range t.shown {
		switch r.state {
		case placed:
			if !r.touched && hasEnded(r.labels[0]) { // its last records still compete by their time
				r.priority = 0
			}
			c.holders = append(c.holders, r)
		case retired:
			c.retired = append(c.retired, r)
		}
	}

	c.free = t.maxRows - len(c.holders)
	slices.SortFunc(c.holders, c.strongestFirst)
	slices.SortFunc(c.retired, func(a, b *row) int { return a.series.activeAt.Compare(b.series.activeAt) })
	return c
}

func (c *contest) isHeavy(r *row) bool { return r.weight > c.heavy }

func (c *contest) strongestFirst(a, b *row) int {
	switch {
	case c.isHeavy(a) && !c.isHeavy(b):
		return -1
	case c.isHeavy(b) && !c.isHeavy(a):
		return 1
	case a.priority != b.priority:
		return cmp.Compare(b.priority, a.priority)
	default:
		return compareLabels(a, b)
	}
}

func (c *contest) run() {
	slices.SortFunc(c.candidates, c.strongestFirst)
	for _, r := range c.candidates {
		if r.state == candidate && c.makeRoom(r) {
			c.place(r)
		}
	}
	c.candidates = slices.DeleteFunc(c.candidates, func(r *row) bool { return r.state == placed })
	c.sweep()
}

// makeRoom reports whether a candidate gets a place, which it may take from the weakest holder.
func (c *contest) makeRoom(r *row) bool {
	if c.free > 0 && (c.memory == nil || !isOverBudget() || c.isHeavy(r)) {
		c.free--
		return true
	}

	last := len(c.holders) - 1
	if last < 0 || !c.displaces(r, c.holders[last]) {
		return false
	}
	c.retire(c.holders[last])
	c.holders = c.holders[:last]
	return true
}

func (c *contest) displaces(r, holder *row) bool {
	if c.isHeavy(r) != c.isHeavy(holder) {
		return c.isHeavy(r)
	}
	roomToRetire := len(c.retired) <= c.maxRows/placesPerRetired || !c.needsRetirement(holder)
	return roomToRetire && r.priority > displacingFactor*holder.priority
}

// needsRetirement reports whether a row has sums that some scraper may not have seen yet.
func (c *contest) needsRetirement(r *row) bool {
	return c.HasSums() && r.idleTime(c.now) <= retirement
}

func (c *contest) retire(r *row) {
	if !c.needsRetirement(r) {
		c.drop(r)
		return
	}

	if len(c.retired) >= max(c.maxRows, minRetired) {
		c.drop(c.retired[0])
		c.retired = c.retired[1:]
	}
	delete(c.rows, rowKey(r.labels))
	c.frozen[rowKey(r.labels)] = r
	r.state = retired
	c.retired = append(c.retired, r)
}

// place shows a candidate. If a retired row has its labels, that row's series go on instead.
func (c *contest) place(r *row) {
	key := rowKey(r.labels)
	earlier := c.frozen[key]
	if earlier == nil {
		c.show(r, placed)
		return
	}

	earlier.addSums(r, c.Columns)
	earlier.takeGauges(r, c.Columns)
	earlier.weight += r.weight
	earlier.priority += r.priority
	earlier.touched = true
	earlier.state = placed
	c.remove(r)

	delete(c.frozen, key)
	c.rows[key] = earlier
	c.retired = slices.DeleteFunc(c.retired, func(retired *row) bool { return retired == earlier })
}
