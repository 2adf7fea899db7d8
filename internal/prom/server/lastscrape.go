package server

import (
	"net/http"
	"slices"
	"time"
)

// scraper is a Prometheus, or an agent that scrapes like one: on one connection, at a fixed interval.
type scraper struct {
	last time.Time       // when its last scrape began
	gaps []time.Duration // between its latest scrapes
}

// keptGaps are enough for one scrape that was missed, or came out of turn, to change nothing.
const keptGaps = 3

func (s *scraper) note(began time.Time) {
	s.gaps = append(s.gaps, began.Sub(s.last))
	s.gaps = s.gaps[max(0, len(s.gaps)-keptGaps):]
	s.last = began
}

// isComing reports whether its next scrape may yet come between now and a deadline. The interval is for one that has
// come only once.
func (s *scraper) isComing(now, deadline time.Time, interval time.Duration) bool {
	if len(s.gaps) > 0 {
		interval = slices.Sorted(slices.Values(s.gaps))[(len(s.gaps)-1)/2]
	}
	due := s.last.Add(interval)
	return due.Before(deadline) && now.Before(due.Add(mostLateness))
}

// Expected says which scrapers are set up to find this server, though they may not have yet.
type Expected struct {
	Scrapers int
	Interval time.Duration
}

func isScraper(r *http.Request) bool {
	return r.Header.Get("X-Prometheus-Scrape-Timeout-Seconds") != ""
}

const (
	// Other clients may connect anew each time. If they have made several connections, they are taken for a pair.
	assumedReplicas = 2
	// longestInterval is how long after its last scrape such a client is still expected back.
	longestInterval = 2 * time.Minute
	// mostLateness is how long after it was due a scrape is given up.
	mostLateness = 10 * time.Second
	// discoveryTime is how long the kubelet and Prometheus may take to make a target of a new pod.
	discoveryTime = 30 * time.Second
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
		c.scraper = &scraper{last: began}
	} else {
		c.scraper.note(began)
	}
}

// visit is the scrapes on one connection of a client that is no scraper.
type visit struct {
	connection  *connection // nil if it is not known
	first, last time.Time
}

// noteClosed needs the lock. A scraper that goes after one scrape may be one that connects anew each time.
func (cs *connections) noteClosed(c *connection) {
	if c.scraper != nil && len(c.scraper.gaps) == 0 {
		cs.noteVisit(nil, c.scraper.last)
	}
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

// AwaitScrape returns when no scrape is coming before the deadline from a client that has had no answer which began
// after since.
func (s *Server) AwaitScrape(since, deadline time.Time, expected Expected) {
	foundBy := s.started.Add(discoveryTime + expected.Interval)
	for now := time.Now(); now.Before(deadline); now = time.Now() {
		coming, seen := s.connections.scrapeIsComing(since, deadline, expected.Interval)
		firstIsComing := seen < expected.Scrapers && now.Before(foundBy)
		if !coming && !firstIsComing {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// scrapeIsComing reports that of the clients that are known. It also returns how many scrapers those make.
func (cs *connections) scrapeIsComing(since, deadline time.Time, interval time.Duration) (coming bool, scrapers int) {
	cs.mu.Lock()
	defer cs.mu.Unlock()

	for _, c := range cs.all {
		if c.scraper == nil {
			continue
		}
		scrapers++
		if !c.scraper.last.After(since) && c.scraper.isComing(time.Now(), deadline, interval) {
			coming = true
		}
	}

	if scrapers > 0 {
		return coming, scrapers
	}
	return cs.otherIsComing(since)
}

// otherIsComing needs the lock. A single visit is taken for a person's. It also returns the clients that came since.
func (cs *connections) otherIsComing(since time.Time) (coming bool, after int) {
	before := 0
	repeated := false
	for _, v := range cs.visits {
		if v.last.After(since) {
			after++
		}
		if !v.first.After(since) && since.Sub(v.last) < longestInterval {
			before++
			repeated = before > 1 || v.last.After(v.first)
		}
	}
	return repeated && after < min(before, assumedReplicas), after
}
