package terminal

import (
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/answer"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
)

// diagnosis is a run's ranks, and the verdicts on them.
type diagnosis struct {
	jobs     []*verdict.Job
	verdicts []verdict.Verdict
}

func diagnose(jobs []*verdict.Job, live bool) diagnosis {
	return diagnosis{jobs: jobs, verdicts: verdict.Of(jobs, live)}
}

// jobs returns those whose ranks compare.
func (r Run) jobs() []*verdict.Job {
	if r.Jobs == nil {
		return verdict.Jobs(r.sum().Cumulative(), "")
	}

	var jobs []*verdict.Job
	for _, id := range slices.SortedFunc(maps.Keys(r.Jobs), phrase.CompareNumerals) {
		jobs = append(jobs, verdict.Jobs(r.Jobs[id], id)...)
	}
	return jobs
}

// lines returns the verdicts, the answer and an empty line, or nothing if there is neither. They take at most half of
// a screen.
func (d diagnosis) lines(t totals.Totals, s Screen) []string {
	lines := verdict.Lines(d.verdicts, d.jobs)
	lines = append(lines, answer.Lines(t, answer.MostLines-len(lines))...)
	lines = wrapAll(lines, s.Width)
	if len(lines) == 0 {
		return nil
	}
	if s.Rows > 0 {
		lines = shorten(lines, s.Rows/2, s.Width)
	}
	return append(lines, "")
}

// hasSeveralJobs reports ranks that are not of one job, and so do not compare.
func (d diagnosis) hasSeveralJobs() bool {
	withRanks := 0
	for _, j := range d.jobs {
		if slices.ContainsFunc(j.Numbered(), (*verdict.Rank).UsesDevice) {
			withRanks++
		}
	}
	return withRanks > 1
}

// noKernels says why there is no table of kernels.
func (d diagnosis) noKernels() string {
	for _, j := range d.jobs {
		for _, r := range j.Ranks {
			if r.Stall != nil || r.Unfinished > 0 {
				return "No kernel has finished, and work is in flight."
			}
		}
	}
	return "No kernels were timed."
}
