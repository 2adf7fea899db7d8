package verdict

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

const (
	// leastShare of the elapsed time is what the other ranks must lose to a straggler.
	leastShare = 0.1
	// leastSeconds spares short runs a verdict on the skew of their start, or on the last records that a kill took.
	leastSeconds = 0.5
)

// slowness is why a straggler is one.
type slowness int

const (
	unexplained slowness = iota
	slowGPU
	lateHost
)

// comparison is the ranks that wait for each other, and their medians.
type comparison struct {
	job     *Job
	ranks   []*Rank
	waiting func(*Rank) float64
	elapsed float64

	medianWaiting, medianCompute, medianBusy, medianActive float64
}

func activeTime(r *Rank) float64 { return r.Active }

// Stragglers returns the verdicts on the ranks that the others wait for. Those spend the least time in collectives.
func (j *Job) Stragglers() []Verdict {
	c := j.compare()
	if c == nil {
		return nil
	}

	others := where(c.ranks, func(r *Rank) bool { return !c.straggles(r) })
	var all []Verdict
	for _, alike := range groupBy(where(c.ranks, c.straggles), c.slownessOf) {
		all = append(all, Verdict{Kind: Straggling, Job: j, Ranks: alike, Text: c.tell(alike, others)})
	}
	return all
}

// compare returns nil if there are no two ranks whose times mean the same.
func (j *Job) compare() *comparison {
	ranks := where(j.Numbered(), func(r *Rank) bool { return r.Communicates && r.Active > 0 })
	if j.WaitingHasGraphs() {
		ranks = where(ranks, func(r *Rank) bool { return r.HasUnknown })
	}
	if len(ranks) < 2 {
		return nil
	}

	waiting := j.Waiting()
	return &comparison{
		job:           j,
		ranks:         ranks,
		waiting:       waiting,
		elapsed:       j.timeAtWork(ranks),
		medianWaiting: medianOf(ranks, waiting),
		medianCompute: medianOf(ranks, (*Rank).Compute),
		medianBusy:    medianOf(ranks, (*Rank).allBusy),
		medianActive:  medianOf(ranks, activeTime),
	}
}

// timeAtWork leaves out of a whole run the time in which no rank had work, as while they all load a model.
func (j *Job) timeAtWork(ranks []*Rank) float64 {
	active := medianOf(ranks, activeTime)
	if j.Period > 0 {
		return max(j.Period.Seconds(), active)
	}
	leastQuiet := slices.MinFunc(ranks, func(a, b *Rank) int { return cmp.Compare(a.Quiet, b.Quiet) })
	return max(0, active-leastQuiet.Quiet)
}

// gap returns how much less a rank has waited than the median.
func (c *comparison) gap(r *Rank) float64 { return c.medianWaiting - c.waiting(r) }

func (c *comparison) straggles(r *Rank) bool {
	// A rank that began late or ended early, or whose file is cut, has had less time to wait in.
	gap := c.gap(r) - max(0, c.medianActive-r.Active)

	// The rank is itself part of the median. Of two ranks, that lies halfway between them.
	n := float64(len(c.ranks))
	return gap*n/(n-1) >= max(leastShare*c.elapsed, leastSeconds)
}

func (c *comparison) slownessOf(r *Rank) slowness {
	half := c.gap(r) / 2
	switch {
	case r.Compute()-c.medianCompute >= half:
		return slowGPU
	case c.medianBusy-r.allBusy() >= half:
		return lateHost
	default:
		return unexplained
	}
}

// tell compares the medians of some stragglers that are slow alike with those of the other ranks.
func (c *comparison) tell(slow, others []*Rank) string {
	both := func(value func(*Rank) float64) string {
		return phrase.Duration(medianOf(slow, value)) + " against " + phrase.Duration(medianOf(others, value))
	}

	var why, evidence string
	switch c.slownessOf(slow[0]) {
	case slowGPU:
		why = agree(slow, ", whose GPU is slow or has more work", ", whose GPUs are slow or have more work")
		evidence = ", and computed for " + both((*Rank).Compute)
	case lateHost:
		why = agree(slow, ", whose host is late", ", whose hosts are late")
		evidence = ", and had work on the GPU for " + both((*Rank).allBusy)
	}

	period := "In " + phrase.Duration(c.elapsed) + " of work"
	if c.job.Period > 0 {
		period = "In the last " + age(c.job.Period.Seconds())
	}
	place := "collectives"
	if c.job.WaitingHasGraphs() {
		place = "collectives and their graphs"
	}
	text := fmt.Sprintf("the other ranks wait for %s%s. %s %s in %s for %s%s.",
		c.job.subject(slow...), why, period, agree(slow, "it was", "they were"), place, both(c.waiting), evidence)
	if c.job.Estimated {
		text += " Light timers estimated these times."
	}
	return text
}
