package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
)

// tellAllWaiting tells of a hang in which no rank is seen to be absent. It returns the ranks that differ from the rest.
func (h *jobHang) tellAllWaiting() (odd []*Rank, text string) {
	bySuspects := groupBy(h.waiting, suspectsOf)
	collective := "collectives"
	if len(bySuspects) == 1 {
		collective = h.waiting[0].Stall.Suspects
	}
	waited := h.waited(h.waiting, collective) + "."

	if unseen := h.unseen(); unseen != "" {
		return nil, sentences(waited, unseen)
	}
	odd, difference := h.differentCalls()
	if odd == nil && len(bySuspects) > 1 {
		difference = h.differentSuspects(bySuspects)
	}
	return odd, sentences(waited, "No rank that is seen here is missing.", capitalized(difference))
}

// unseen returns a sentence on the ranks of which there are no records, or "".
func (h *jobHang) unseen() string {
	const mostListed = 1 << 16

	size := 0
	for _, r := range h.waiting {
		for _, ranks := range r.Communicators {
			size = max(size, ranks)
		}
	}
	seen := h.job.Numbered()
	switch {
	case size == 0 && len(seen) == 1:
		return "No other rank is seen here: merge all ranks' files to name the one that it waits for."
	case size <= len(seen):
		return ""
	}

	isSeen := map[string]bool{}
	for _, r := range seen {
		isSeen[r.Name] = true
	}
	var missing []string
	for number := range min(size, mostListed) {
		if name := strconv.Itoa(number); !isSeen[name] {
			missing = append(missing, name)
		}
	}
	if len(missing) != size-len(seen) { // the communicator does not number its ranks as the job does
		return fmt.Sprintf("Only %d of a communicator's %d ranks are seen here.", len(seen), size)
	}
	return "Nothing is seen here of " + phrase.Ranks(missing) + "."
}

// differentCalls finds the collective in which the fewest ranks differ from the others of their communicator.
func (h *jobHang) differentCalls() (odd []*Rank, sentence string) {
	members := map[string][]*Rank{}
	for _, r := range h.waiting {
		for communicator := range r.Communicators {
			members[communicator] = append(members[communicator], r)
		}
	}

	var oddIsBehind bool
	for _, c := range slices.SortedFunc(maps.Keys(h.furthest), compareCollectives) {
		groups := groupBy(members[c.Communicator], func(r *Rank) uint64 { return r.Called[c] })
		if len(groups) < 2 {
			continue
		}
		slices.SortFunc(groups, func(a, b []*Rank) int { return cmp.Compare(b[0].Called[c], a[0].Called[c]) })
		usual := largestGroup(groups)
		differing := groups[len(groups)-1]
		isBehind := differing[0] != usual[0]
		if !isBehind {
			differing = groups[0]
		}

		isLikelier := isBehind && !oddIsBehind || isBehind == oddIsBehind && len(differing) < len(odd)
		if odd == nil || isLikelier {
			odd = differing
			oddIsBehind = isBehind
			sentence = fmt.Sprintf("%s %s called up to %s, and %s up to %d.",
				h.job.subject(odd...), agree(odd, "has", "have"), c.call(odd[0].Called[c]),
				h.job.subject(usual...), usual[0].Called[c])
		}
	}
	return odd, sentence
}

// differentSuspects tells where the smallest and the largest group of ranks are.
func (h *jobHang) differentSuspects(groups [][]*Rank) string {
	few, many := smallestAndLargest(groups)
	return fmt.Sprintf("%s %s in %s, and %s in %s.",
		h.job.subject(few...), agree(few, "is", "are"), suspectsOf(few[0]), h.job.subject(many...), suspectsOf(many[0]))
}
