package terminal

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Run is the totals of a job.
type Run struct {
	// Parts has the totals of each rank under its [RankName], and those of a file that is not one rank's under its name.
	Parts map[string]totals.Totals
	// Missing has lines on what is lacking, where no metric says so: a file that is cut, for one.
	Missing []string
	// Notes has lines on how the parts were put together.
	Notes []string
}

const (
	// NoRank names the part of a run that holds the processes without a rank.
	NoRank     = "no rank"
	rankPrefix = "rank "
)

// RankName names the part of a run that holds a rank, which may be "".
func RankName(rank string) string {
	if rank == "" {
		return NoRank
	}
	return rankPrefix + rank
}

// names returns those of the parts, with "rank 9" before "rank 10".
func (r Run) names() []string {
	return slices.SortedFunc(maps.Keys(r.Parts), compareNumerals)
}

// compareNumerals puts "9" before "10".
func compareNumerals(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// workers returns the parts whose kernel times compare. A launcher, which has neither rank nor kernels, is not one.
func (r Run) workers() []string {
	return slices.DeleteFunc(r.names(), func(name string) bool {
		return !strings.HasPrefix(name, rankPrefix) && len(r.Parts[name].Work()) == 0
	})
}

// sum returns the totals of all parts.
func (r Run) sum() totals.Totals {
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

// listParts returns text such as "ranks 0-3, 7". For a screen of limited width, it names only the first few.
func listParts(parts []string, s Screen) string {
	const mostOnAScreen = 3

	var ranks, others []string
	for _, part := range parts {
		if rank, isRank := strings.CutPrefix(part, rankPrefix); isRank {
			ranks = append(ranks, rank)
		} else {
			others = append(others, part)
		}
	}

	var items []string
	named := 0
	for _, group := range slices.Concat(consecutive(ranks), slices.Collect(slices.Chunk(others, 1))) {
		if s.Width > 0 && len(items) == mostOnAScreen {
			items = append(items, fmt.Sprintf("+%d", len(parts)-named))
			break
		}
		item := group[0]
		if len(group) > 1 {
			item += "-" + group[len(group)-1]
		}
		items = append(items, item)
		named += len(group)
	}

	list := strings.Join(items, ", ")
	switch len(ranks) {
	case 0:
		return list
	case 1:
		return rankPrefix + list
	default:
		return "ranks " + list
	}
}

// consecutive splits sorted ranks into groups of numbers with no gap.
func consecutive(ranks []string) [][]string {
	var groups [][]string
	next := "" // the rank that would extend the last group
	for _, rank := range ranks {
		if rank != next {
			groups = append(groups, nil)
		}
		last := len(groups) - 1
		groups[last] = append(groups[last], rank)

		next = ""
		if number, err := strconv.Atoi(rank); err == nil {
			next = strconv.Itoa(number + 1)
		}
	}
	return groups
}
