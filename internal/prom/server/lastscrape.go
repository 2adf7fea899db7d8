package server

import (
	"context"
	"net/http"
	"time"
)

// scraper is a Prometheus, or an agent that scrapes like one: on one connection, at a fixed interval.
type scraper struct {
	scrapes int
	last    time.Time // when the last one began
}

func isScraper(r *http.Request) bool {
	return r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds") != ""
}

const (
	// Other clients may connect anew each time. If they have made several connections, they are taken for a pair.
	assumedReplicas = 2
	// longestInterval is how long after its last scrape such a client is still expected back.
	longestInterval = 2 * time.Minute
)

// noteScrape records one that has been answered.
func (cs *connections) noteScrape(r *http.Request, began time.Time) {
	cs.mu.Lock()
	defer cs.mu.Unlock()

	c := connectionOf(r)
	if c == nil || !isScraper(r) {
		cs.noteVisit(c, began)
		return
	}

	if c.scraper == nil {
		c.scraper = &scraper{}
	}
	c.scraper.scrapes++
	c.scraper.last = began
}

// visit is the scrapes on one connection of a client that is no scraper.
type visit struct {
	connection  *connection // nil if it is not known
	first, last time.Time
}

// noteVisit needs the lock.
func (cs *connections) noteVisit(c *connection, began time.Time) {
	for i := range cs.visits {
		if c != nil && cs.visits[i].connection == c {
			cs.visits[i].last = began
			return
		}
	}
	copy(cs.visits[1:], cs.visits[:])
	cs.visits[0] = visit{connection: c, first: began, last: began}
}

// AwaitScrape returns when every scraper has had an answer that began after since, or when ctx ends.
func (s *Server) AwaitScrape(ctx context.Context, since time.Time) {
	tick := time.Tick(20 * time.Millisecond)
	for !s.connections.allScraped(since) {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

func (cs *connections) allScraped(since time.Time) bool {
	cs.mu.Lock()
	defer cs.mu.Unlock()

	mostScrapes := 0
	for _, c := range cs.all {
		if c.scraper == nil {
			continue
		}
		if !c.scraper.last.After(since) {
			return false
		}
		mostScrapes = max(mostScrapes, c.scraper.scrapes)
	}

	if mostScrapes > 0 {
		return mostScrapes > 1 // until a whole interval has passed, a replica may have yet to make its first scrape
	}
	return cs.othersScraped(since)
}

// othersScraped needs the lock.
func (cs *connections) othersScraped(since time.Time) bool {
	var before, after int
	for _, v := range cs.visits {
		if v.last.After(since) {
			after++
		}
		if !v.first.After(since) && since.Sub(v.last) < longestInterval {
			before++
		}
	}
	return after >= max(1, min(before, assumedReplicas))
}
