package pipeline

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

const (
	// stragglerPeriod is what ranks are compared over. A straggler is logged once it has been one in two in a row.
	stragglerPeriod = 15 * time.Second
	// stragglerPause is the least time between a job's lines on stragglers.
	stragglerPause = 10 * time.Minute

	// maxEndedRanks is how many a job keeps whose processes have all ended, since the others may wait for one of them.
	maxEndedRanks = 1024
)

// liveJob follows the ranks of one job that one exporter sees.
type liveJob struct {
	key     jobKey
	ranks   map[string]*liveRank
	rankOf  map[*gpulog.Process]*liveRank // of those that run
	ended   int                           // ranks in which none runs
	isLight bool

	hanging map[*gpulog.Process]bool // those in a reported stall that waits for other ranks

	periodStart int64 // in Unix nanoseconds
	atStart     verdict.Snapshot
	slowBefore  map[string]bool // the stragglers of the period before, and whether each has been logged
	quietUntil  int64
}

func newLiveJob(key jobKey) *liveJob {
	return &liveJob{
		key:     key,
		ranks:   map[string]*liveRank{},
		rankOf:  map[*gpulog.Process]*liveRank{},
		hanging: map[*gpulog.Process]bool{},
	}
}

func (j *liveJob) hasEnded() bool { return len(j.rankOf) == 0 }

// add takes a batch of a process that has launched, and returns the verdicts that are due.
func (j *liveJob) add(b *gpulog.Batch, found *analysis.Findings) []verdict.Verdict {
	r := j.rankOf[b.Process]
	if r == nil {
		r = j.join(b.Process, &found.Flight)
	}
	r.add(b, found)
	j.isLight = j.isLight || b.Light != 0

	wasHanging := len(j.hanging) > 0
	stall := found.Flight.Stall
	if stall != nil && stall.Reported && stall.HeldUp == hang.Ranks && b.Exit == gpulog.Running {
		j.hanging[b.Process] = true
	} else {
		delete(j.hanging, b.Process)
	}
	if b.Exit != gpulog.Running {
		j.leave(b.Process)
	}

	switch {
	case len(j.ranks) < 2:
	case len(j.hanging) == 0:
		return j.newStragglers(found.Now)
	case !wasHanging:
		if v, hangs := j.describe().Hang(); hangs {
			return []verdict.Verdict{v}
		}
	}
	return nil
}

func (j *liveJob) join(p *gpulog.Process, flight *hang.Watch) *liveRank {
	name := text.Label(p.Rank())
	r := j.ranks[name]
	if restarts := r != nil && len(r.flights) == 0; restarts {
		j.ended--
		r = nil
	}
	if r == nil {
		r = &liveRank{Rank: verdict.Rank{Name: name}, flights: map[*gpulog.Process]*hang.Watch{}}
		j.ranks[name] = r
	}
	r.flights[p] = flight
	j.rankOf[p] = r
	return r
}

func (j *liveJob) leave(p *gpulog.Process) {
	r := j.rankOf[p]
	delete(j.rankOf, p)
	delete(r.flights, p)
	switch {
	case len(r.flights) > 0:
	case j.ended < maxEndedRanks:
		j.ended++
	default:
		delete(j.ranks, r.Name)
	}
}

// describe returns the job as it stands, in copies of its ranks.
func (j *liveJob) describe() *verdict.Job {
	job := &verdict.Job{ID: j.key.id, Workload: j.key.workload, Estimated: j.isLight}
	for _, live := range j.ranks {
		r := live.Rank
		for _, flight := range live.flights {
			r.NoteFlight(flight)
		}
		job.Ranks = append(job.Ranks, &r)
	}
	job.Sort()
	return job
}

// newStragglers compares the ranks whenever a period has passed.
func (j *liveJob) newStragglers(now int64) []verdict.Verdict {
	period := time.Duration(now - j.periodStart)
	if period.Abs() < stragglerPeriod {
		return nil
	}

	job := j.describe()
	earlier := j.atStart
	j.atStart = job.Snapshot()
	j.periodStart = now
	if earlier == nil || period < 0 { // the clock may have been set back
		return nil
	}
	job.Since(earlier, period)

	var due []verdict.Verdict
	slow := map[string]bool{}
	for _, v := range job.Stragglers() {
		isDue := now >= j.quietUntil && slices.ContainsFunc(v.Ranks, j.isSlowAndNotLogged)
		for _, r := range v.Ranks {
			slow[r.Name] = isDue || j.slowBefore[r.Name]
		}
		if isDue {
			due = append(due, v)
		}
	}
	j.slowBefore = slow
	if len(due) > 0 {
		j.quietUntil = now + int64(stragglerPause)
	}
	return due
}

func (j *liveJob) isSlowAndNotLogged(r *verdict.Rank) bool {
	logged, wasSlow := j.slowBefore[r.Name]
	return wasSlow && !logged
}
