package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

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

// IsRank reports whether a part of a run holds one rank.
func IsRank(part string) bool { return strings.HasPrefix(part, rankPrefix) }

// CompareNumerals puts "9" before "10".
func CompareNumerals(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b))
}

// Ranks returns text such as "ranks 0-3, 7, +12", which is short however many there are.
func Ranks(ranks []string) string {
	const mostItems = 6

	var parts []string
	for _, rank := range slices.SortedFunc(slices.Values(ranks), CompareNumerals) {
		parts = append(parts, RankName(rank))
	}
	return Parts(slices.Compact(parts), mostItems)
}

// Parts lists the sorted names of a run's parts, as in "ranks 0-3, 7, no rank". Past so many items, it counts the rest.
func Parts(parts []string, mostItems int) string {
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
		if len(items) == mostItems {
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
