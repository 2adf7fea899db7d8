package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Run is the totals of a job.
type Run struct {
	// Parts has the totals of each rank under its [phrase.RankName], and those of a file that is not one rank's under
	// its name.
	Parts map[string]totals.Totals
	// Jobs has the same totals by the id of their batch job, or under "". It may be nil if no id is known.
	Jobs map[string]totals.Totals
	// Missing has lines on what is lacking, where no metric says so: a file that is cut, for one.
	Missing []string
	// Notes has lines on how the parts were put together.
	Notes []string
	// Devices has the readings of the whole run, as from a device.Overall. Without it, those in Parts are shown.
	Devices *totals.Totals

	summed *totals.Totals // of all parts, once withSum has made it
}

// RunOf returns the run of one exporter.
func RunOf(t totals.Totals) Run { return Run{Parts: map[string]totals.Totals{"": t}} }

// Scraped is [RunOf] for a scrape, which has only the series that are alive.
func Scraped(t totals.Totals) Run {
	run := RunOf(t)
	if n := t.LaunchesWithoutSeries(); n > 0 {
		run.Missing = []string{"Launches that are in no row, since their series have expired: " + whole(n)}
	}
	return run
}

// names returns those of the parts, with "rank 9" before "rank 10".
func (r Run) names() []string {
	return slices.SortedFunc(maps.Keys(r.Parts), phrase.CompareNumerals)
}

// workers returns the parts whose kernel times compare. A launcher, which has neither rank nor kernels, is not one.
func (r Run) workers() []string {
	return slices.DeleteFunc(r.names(), func(name string) bool {
		return !phrase.IsRank(name) && len(r.Parts[name].Work()) == 0
	})
}

// withSum returns the run with its sum at hand, which is slow to make for many ranks.
func (r Run) withSum() Run {
	r.summed = new(r.sum())
	return r
}

// sum returns the totals of all parts.
func (r Run) sum() totals.Totals {
	if r.summed != nil {
		return *r.summed
	}
	var parts []totals.Totals
	for _, name := range r.names() {
		parts = append(parts, r.Parts[name])
	}
	return totals.Merge(parts...)
}

// subject is something that is counted, such as the errors of one site.
type subject struct {
	kind, name string
}

// count is how often something happened in a run.
type count struct {
	subject
	n     float64
	parts []string // those in which it did; empty if the run has only one
}

// count applies a query to the whole run, and then finds the parts that have a share in each of its results.
func (r Run) count(query func(totals.Totals) []count) []count {
	counts := query(r.sum().Cumulative())
	if len(r.Parts) == 1 {
		return counts
	}

	parts := map[subject][]string{}
	for _, name := range r.names() {
		for _, c := range query(r.Parts[name]) {
			parts[c.subject] = append(parts[c.subject], name)
		}
	}
	for i := range counts {
		counts[i].parts = parts[counts[i].subject]
	}
	return counts
}

// listParts returns text such as "ranks 0-3, 7".
func (r *Report) listParts(parts []string) string {
	return phrase.Parts(parts, cmp.Or(r.options.MostParts, len(parts)))
}
