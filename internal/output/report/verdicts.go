package report

import (
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/answer"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/verdict"
)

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

// Verdicts returns a sentence for each thing that went wrong, causes first: unhealthy GPUs, and then the jobs' own.
func (r *Report) Verdicts() []string {
	return append(r.unhealthyDevices(), verdict.Lines(r.verdicts, r.jobs)...)
}

// Answer says where the time went, in at most so many sentences.
func (r *Report) Answer(most int) []string { return answer.Lines(r.sum, most) }

// hasSeveralJobs reports ranks that are not of one job, and so do not compare.
func (r *Report) hasSeveralJobs() bool {
	withRanks := 0
	for _, j := range r.jobs {
		if slices.ContainsFunc(j.Numbered(), (*verdict.Rank).UsesDevice) {
			withRanks++
		}
	}
	return withRanks > 1
}

// noKernels says why there is no table of kernels.
func (r *Report) noKernels() string {
	for _, j := range r.jobs {
		for _, rank := range j.Ranks {
			if rank.Stall != nil || rank.Unfinished > 0 {
				return "No kernel has finished, and work is in flight."
			}
		}
	}
	return "No kernels were timed."
}
