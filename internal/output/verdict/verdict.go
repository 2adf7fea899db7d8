// Package verdict says in plain sentences what went wrong in a job, and on what evidence: its crashes, its stalls, the
// rank that a hang waits for, and its straggler. A healthy job gets none.
//
// Summaries, `top` and the live log all describe their ranks as a [Job], so they give the same verdicts.
package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
)

// Kind is what a verdict is about. The kinds are in the order in which they are told: causes before their effects.
type Kind int

// The kinds.
const (
	Crashed Kind = iota
	Stalled
	Hung
	Waiting // a hang that is too young to be called one
	KilledLater
	Straggling
	Recovered // a stall that has ended
)

func (k Kind) String() string {
	return [...]string{"Crash", "Stall", "Hang", "Waiting", "Afterwards", "Straggler", "Earlier stall"}[k]
}

// Verdict is one thing that went wrong.
type Verdict struct {
	Kind  Kind
	Job   *Job
	Ranks []*Rank // those that it names as the cause, if any
	Text  string  // sentences, of which the first starts in lower case

	at time.Time // of a crash
}

// String returns a line such as "Hang: rank 0 has waited…".
func (v Verdict) String() string { return v.Kind.String() + ": " + v.Text }

// Of returns the verdicts on some jobs, the first crash first. Stalls count from when they would be reported, or in a
// live view from when they are known.
func Of(jobs []*Job, live bool) []Verdict {
	shortestStall := hang.ReportAfter.Seconds()
	if live {
		shortestStall = 0
	}

	var all []Verdict
	for _, j := range jobs {
		all = append(all, j.verdicts(shortestStall)...)
	}
	slices.SortStableFunc(all, func(a, b Verdict) int { return cmp.Or(cmp.Compare(a.Kind, b.Kind), a.at.Compare(b.at)) })
	return all
}

func (j *Job) verdicts(shortestStall float64) []Verdict {
	h := j.findHang(shortestStall)
	all := slices.Concat(j.crashes(h), j.stalls(h, shortestStall), j.endedStalls())
	if h != nil {
		all = append(all, h.verdict())
	}
	if h == nil || h.isYoung() { // the time in a collective counts only once that has ended
		all = append(all, j.Stragglers()...)
	}
	return all
}

// Lines returns a line for each of the first few verdicts of each kind. If there are several jobs, it says which.
func Lines(verdicts []Verdict, jobs []*Job) []string {
	const mostOfAKind = 3

	var lines []string
	withJob := CountWorking(jobs) > 1
	for len(verdicts) > 0 {
		kind := verdicts[0].Kind
		ofKind := slices.IndexFunc(verdicts, func(v Verdict) bool { return v.Kind != kind })
		if ofKind < 0 {
			ofKind = len(verdicts)
		}

		for _, v := range verdicts[:min(ofKind, mostOfAKind)] {
			if withJob {
				lines = append(lines, fmt.Sprintf("%s (%s): %s", kind, v.Job.Name(), v.Text))
			} else {
				lines = append(lines, v.String())
			}
		}
		if ofKind > mostOfAKind {
			lines = append(lines, fmt.Sprintf("%s: and %d more.", kind, ofKind-mostOfAKind))
		}
		verdicts = verdicts[ofKind:]
	}
	return lines
}

// CountWorking counts the jobs that are more than a launcher.
func CountWorking(jobs []*Job) int {
	count := 0
	for _, j := range jobs {
		if slices.ContainsFunc(j.Ranks, (*Rank).UsesDevice) {
			count++
		}
	}
	return count
}
