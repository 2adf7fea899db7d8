package verdict

import "time"

// Records come in bursts, at other moments from each rank. A period must be long beside that.
const (
	shortestPeriod = 10 * time.Second
	longestPeriod  = 30 * time.Second
)

// Recent follows the jobs of one exporter from scrape to scrape. Its zero value has seen none.
type Recent struct {
	scrapes []scrape // the oldest first
}

type scrape struct {
	at   time.Time
	jobs map[string]Snapshot // by name
}

// Add takes the jobs of the next scrape. Once it has followed them for long enough, it leaves only their recent times.
func (w *Recent) Add(jobs []*Job, now time.Time) {
	latest := scrape{at: now, jobs: map[string]Snapshot{}}
	for _, j := range jobs {
		latest.jobs[j.Name()] = j.Snapshot()
	}
	w.scrapes = append(w.scrapes, latest)
	for len(w.scrapes) > 1 && now.Sub(w.scrapes[1].at) >= longestPeriod {
		w.scrapes = w.scrapes[1:]
	}

	first := w.scrapes[0]
	if period := now.Sub(first.at); period >= shortestPeriod {
		for _, j := range jobs {
			j.Since(first.jobs[j.Name()], period)
		}
	}
}
