package exporter

import (
	"math"
	"time"
)

const (
	// priorityHalfLife is how fast a row's past stops counting for its priority.
	priorityHalfLife = time.Minute
	// retirement is how long a row that has lost its place is shown after its last change, so that all scrapers see that.
	retirement = 2 * time.Minute
	// birthMargin keeps a series' creation clear of the scrape before, which may have had an older series with its
	// labels. That scrape's time is in milliseconds, and by the scraper's clock.
	birthMargin = time.Second
)

// settle decides which rows the scrape at now shows.
func (t *table) settle(now time.Time, hasEnded func(workload string) bool) {
	weight := t.updatePriorities(now)
	t.noteScrape(now)
	t.dropIdle(now)
	if len(t.candidates) > 0 {
		newContest(t, now, weight, hasEnded).run()
	}

	for _, r := range t.candidates {
		// Launches that come before their time wait for one scrape, or the time would get a place without them.
		r.heldOver = r.awaitsTime && r.weight == 0 && !r.heldOver && !hasEnded(r.labels[0])
		if r.heldOver {
			continue
		}
		t.moveToOther(r)
		t.charge(r)
		r.touched = false
		r.headStart = 0
	}
	for _, r := range t.shown {
		if r.touched {
			r.series.activeAt = now
			t.charge(r)
		}
		r.touched = false
		r.earlierWeight += r.weight
		r.weight = 0
	}
	t.evictedAt = 0
	t.evictedWeight = 0
}

// updatePriorities returns the weight of all that came since the last scrape.
func (t *table) updatePriorities(now time.Time) (weight float64) {
	decay := math.Exp2(-float64(now.Sub(t.scrapedAt)) / float64(priorityHalfLife))
	for _, rows := range [][]*row{t.shown, t.candidates} {
		for _, r := range rows {
			r.priority = r.priority*decay + r.weight
			weight += r.weight
		}
	}
	return weight + t.evictedWeight
}

func (t *table) noteScrape(now time.Time) {
	if !t.scrapedAt.IsZero() {
		margin := max(1, min(birthMargin, now.Sub(t.scrapedAt)/2))
		t.earliestBirth = t.scrapedAt.Add(margin).UnixNano()
	}
	t.scrapes++
	t.scrapedAt = now
}

func (t *table) dropIdle(now time.Time) {
	for _, r := range t.shown {
		lifetime := t.expiry
		if r.state == retired {
			lifetime = min(retirement, t.expiry)
		}
		if r.idleTime(now) > lifetime {
			t.drop(r)
		}
	}
	for _, r := range t.candidates {
		if !r.touched {
			t.remove(r)
		}
	}
	t.sweep()
}

// idleTime returns how long scrapes have shown a row unchanged.
func (r *row) idleTime(now time.Time) time.Duration {
	if r.touched {
		return 0
	}
	return now.Sub(r.series.activeAt)
}
