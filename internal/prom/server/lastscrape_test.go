package server

import (
	"cmp"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const lastScrape = 20 * time.Second

// waitAtEnd returns for how many seconds a sidecar waits if its last record came just now.
func waitAtEnd(s *Server, expected Expected) int {
	since := time.Now()
	expected.Interval = cmp.Or(expected.Interval, 15*time.Second)
	s.AwaitScrape(since, since.Add(lastScrape), expected)
	return int(time.Since(since).Round(time.Second).Seconds())
}

// visitor is a client, with the seconds after the server's start at which it scrapes.
type visitor struct {
	header     http.Header
	reconnects bool
	at         []int
}

func prometheusAt(seconds ...int) visitor { return visitor{header: asPrometheus, at: seconds} }

func (v visitor) visit(t *testing.T, s *Server) {
	var c *client
	for _, second := range v.at {
		time.Sleep(time.Until(s.started.Add(time.Duration(second-1) * time.Second)))
		if c == nil || v.reconnects {
			c = connect(t, s, v.header)
		}
		c.scrape()
		if v.reconnects {
			s.connections.change(c.conn, http.StateClosed)
		}
	}
}

func TestASidecarWaitsOnlyForScrapesThatAreComing(t *testing.T) {
	one := Expected{Scrapers: 1}
	two := Expected{Scrapers: 2}

	for name, c := range map[string]struct {
		expected Expected
		visitors []visitor
		endsAt   int
		wantWait int
	}{
		"nobody scrapes":             {endsAt: 3, wantWait: 0},
		"a person has looked":        {visitors: []visitor{{at: []int{2}}}, endsAt: 3, wantWait: 0},
		"the next scrape":            {visitors: []visitor{prometheusAt(5, 20, 35)}, endsAt: 28, wantWait: 7},
		"after one scrape":           {visitors: []visitor{prometheusAt(5, 20)}, endsAt: 8, wantWait: 12},
		"the next is too far off":    {visitors: []visitor{prometheusAt(5, 65, 125)}, endsAt: 70, wantWait: 0},
		"one scrape was missed":      {visitors: []visitor{prometheusAt(5, 20, 50, 65)}, endsAt: 51, wantWait: 14},
		"the scraper has stopped":    {visitors: []visitor{prometheusAt(5, 20)}, endsAt: 300, wantWait: 0},
		"it stops before the end":    {visitors: []visitor{prometheusAt(5, 20)}, endsAt: 33, wantWait: 12},
		"a short job":                {expected: one, visitors: []visitor{prometheusAt(9, 24)}, endsAt: 3, wantWait: 6},
		"a short job, and no scrape": {expected: one, endsAt: 3, wantWait: 20},
		"a long job, and no scrape":  {expected: one, endsAt: 60, wantWait: 0},
		"another kind of scraper":    {visitors: []visitor{{at: []int{5, 20, 35}}}, endsAt: 28, wantWait: 7},
		"a short job, and that kind": {expected: one, visitors: []visitor{{at: []int{9, 24}}}, endsAt: 3, wantWait: 6},
		"one scrape came out of turn": {
			visitors: []visitor{prometheusAt(5, 35, 38, 68, 98, 128)}, endsAt: 118, wantWait: 10,
		},
		"after one scrape, the next is too far off": {
			expected: Expected{Interval: time.Minute}, visitors: []visitor{prometheusAt(5, 65)}, endsAt: 10, wantWait: 0,
		},
		"a scraper that connects anew, and a short job": {
			expected: one, visitors: []visitor{{header: asPrometheus, reconnects: true, at: []int{5}}}, endsAt: 3, wantWait: 2,
		},
		"a scraper that connects anew is taken for a pair": {
			visitors: []visitor{{header: asPrometheus, reconnects: true, at: []int{2, 9, 17, 24, 32, 39}}},
			endsAt:   30, wantWait: 9,
		},
		"each replica, not a person": {
			visitors: []visitor{prometheusAt(2, 17, 32), prometheusAt(9, 24, 39), {at: []int{33}}},
			endsAt:   30, wantWait: 9,
		},
		"a replica that has not come yet": {
			expected: two, visitors: []visitor{prometheusAt(5, 20), prometheusAt(12, 27)}, endsAt: 3, wantWait: 9,
		},
		"clients that connect anew are taken for a pair": {
			visitors: []visitor{{reconnects: true, at: []int{2, 9, 17, 24, 32, 39}}}, endsAt: 30, wantWait: 9,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := New(gauges("a"), quiet)
				for _, v := range c.visitors {
					go v.visit(t, s)
				}
				time.Sleep(time.Duration(c.endsAt) * time.Second)
				testkit.Equal(t, "seconds", waitAtEnd(s, c.expected), c.wantWait)
				time.Sleep(time.Hour) // for the visitors to end
			})
		})
	}
}

func TestAScraperThatHasGoneIsNotAwaited(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := New(gauges("a"), quiet)
		replica := connect(t, s, asPrometheus)
		replica.scrape()
		replica.scrape()
		s.connections.change(replica.conn, http.StateClosed)
		testkit.Equal(t, "seconds", waitAtEnd(s, Expected{}), 0)
	})
}

// A scrape that was under way may have missed the last records.
func TestOnlyAScrapeThatBeganLaterCounts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := func() ([]*dto.MetricFamily, error) {
			time.Sleep(4 * time.Second)
			return nil, nil
		}
		s := New(prometheus.GathererFunc(slow), quiet)
		go prometheusAt(1, 11).visit(t, s)
		time.AfterFunc(3*time.Second, func() { get(s, "/health", nil) })

		time.Sleep(2 * time.Second)
		testkit.Equal(t, "seconds", waitAtEnd(s, Expected{Scrapers: 1}), 13)
	})
}
