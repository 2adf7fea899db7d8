package warmup

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

const (
	// Slow first steps are looked for during so long after the rhythm began.
	longestSettling = 2 * time.Minute
	// They are warm-up if they took so many times as long as those that follow, and a single report of them if it took
	// the second.
	slowerBy       = 1.5
	reportSlowerBy = 1.25

	// What follows them must be at least so long.
	fewestSteadySteps = 32
	shortestSteady    = 1500 * time.Millisecond

	mostReports = 1024
)

// report is the steps that were counted at one time.
type report struct {
	gpulog.Steps
	at int64
}

// pace finds first steps that have the launches of the later ones and are far slower, as while a library tunes itself
// for each new length of a sequence.
type pace struct {
	reports []report // since the warm-up's end, as far as that is known
}

func sumOfReports(reports []report) (sum gpulog.Steps) {
	for _, r := range reports {
		sum.Add(r.Steps)
	}
	return sum
}

func meanOf(steps gpulog.Steps) float64 { return float64(steps.Nanoseconds) / float64(steps.Count) }

// add takes new steps. If earlier ones now prove to be warm-up, it returns them, and when they had ended.
func (p *pace) add(steps gpulog.Steps, now int64) (slow gpulog.Steps, until int64) {
	if steps.Count == 0 || len(p.reports) >= mostReports {
		return gpulog.Steps{}, 0
	}
	p.reports = append(p.reports, report{Steps: steps, at: now})

	earlier := p.reports[:p.startOfRecent()]
	usual := meanOf(sumOfReports(p.reports[len(earlier):]))
	if len(earlier) == 0 || meanOf(sumOfReports(earlier)) < slowerBy*usual {
		return gpulog.Steps{}, 0
	}

	// The report after the last slow one may have begun with slow steps, and so may those that were taken for recent.
	count := len(earlier)
	for count > 1 && meanOf(p.reports[count-1].Steps) < reportSlowerBy*usual {
		count--
	}
	if count == len(earlier) {
		return gpulog.Steps{}, 0
	}
	count++

	slow = sumOfReports(p.reports[:count])
	until = p.reports[count-1].at
	p.reports = slices.Delete(p.reports, 0, count)
	return slow, until
}

// startOfRecent returns the index of the first of the last few reports that together can stand for a steady state, or
// 0 if all together cannot.
func (p *pace) startOfRecent() int {
	for first := len(p.reports) - 1; first > 0; first-- {
		recent := sumOfReports(p.reports[first:])
		if recent.Count >= fewestSteadySteps && time.Duration(recent.Nanoseconds) >= shortestSteady {
			return first
		}
	}
	return 0
}
