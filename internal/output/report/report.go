// Package report says what there is to tell of a run, as sentences and tables. The summary, `top` and the page all lay
// out a [Report], so they cannot disagree. All of its text is printable.
package report

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
)

// Options say how much a reader has room for, and whether the run goes on.
type Options struct {
	MostParts int // that a list such as "ranks 0-3, 7" names; 0 for all
	MostRanks int // with more, the table of ranks has the most telling first, and their median

	Period time.Duration   // if it is not 0, the totals are of so long before now, and calls are shown as rates
	Live   bool            // stalls count from when they are known
	Recent *verdict.Recent // if it is set, it takes the ranks' times, and leaves only the recent ones
}

// Report has a method for each of its sections.
type Report struct {
	options Options
	run     Run
	sum     totals.Totals
	steady  Run // for kernels and graphs
	calls   callsColumn

	jobs     []*verdict.Job
	verdicts []verdict.Verdict

	isOfOneWorkload bool
}

// New makes the verdicts on a run. The other sections are made when they are asked for.
func New(run Run, o Options) *Report {
	run = run.withSum()
	r := &Report{options: o, run: run, sum: run.sum(), steady: run.forKernels(), calls: callsColumn{period: o.Period}}

	r.jobs = run.jobs()
	if o.Recent != nil {
		o.Recent.Add(r.jobs, time.Now())
	}
	r.verdicts = verdict.Of(r.jobs, o.Live)
	return r
}

// Only returns the report of one workload, for the run of one exporter. It keeps the losses and unhealthy GPUs.
func (r *Report) Only(workload string) *Report {
	only := *r
	only.isOfOneWorkload = true
	only.run = RunOf(r.sum.Only(workload))
	only.run.Missing = r.run.Missing
	only.sum = only.run.sum()
	only.steady = only.run.forKernels()

	isAnothers := func(j *verdict.Job) bool { return j.Workload != workload }
	only.jobs = slices.DeleteFunc(slices.Clone(r.jobs), isAnothers)
	only.verdicts = slices.DeleteFunc(slices.Clone(r.verdicts), func(v verdict.Verdict) bool { return isAnothers(v.Job) })
	return &only
}

// Others returns the tables that have no method of their own.
func (r *Report) Others() []*Table {
	return []*Table{r.collectives(), r.regions(), r.copies(), r.logSites()}
}
