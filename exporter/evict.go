package exporter

import (
	"cmp"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// The candidates that a table takes besides one for each place.
const (
	sparePerPlace = 8
	minSpare      = 128
	maxSpare      = 4096
)

func candidatesFor(places int) int {
	spare := sparePerPlace * min(places, maxSpare/sparePerPlace)
	return places + max(spare, minSpare)
}

// evict moves the lighter half of the candidates to "other".
//
// This is the Space-Saving algorithm, in batches. A new row gets a head start of the most weight that any evicted row
// had, so a name with a large share of the weight cannot be evicted again and again, however small its records are.
func (t *table) evict() {
	bound := func(r *row) float64 { return r.weight + r.headStart }
	named := slices.DeleteFunc(slices.Clone(t.candidates), func(r *row) bool { return r.state == unnamed })
	slices.SortFunc(named, func(a, b *row) int { return cmp.Compare(bound(b), bound(a)) })

	for _, r := range named[len(named)/2:] {
		t.evictedAt = max(t.evictedAt, bound(r))
		t.evictedWeight += r.weight
		t.moveToOther(r)
		t.remove(r)
		r.state = evicted
	}
	t.sweep()

	for _, r := range t.candidates {
		t.charge(r) // their histograms have grown
	}
}

func isOverBudget() bool { return quota.Room(quota.Series) < 0 }

// relieve evicts candidates early, for when the memory budget has run out.
func (t *table) relieve() {
	if before := len(t.candidates); before > minSpare {
		t.evict()
		quota.Shed(quota.Series, before-len(t.candidates))
	}
}

// charge brings the table's account up to date with a row's size.
func (t *table) charge(r *row) {
	growth := r.bytes() - r.charged
	if t.memory == nil || growth == 0 {
		return
	}
	r.charged += growth
	t.memory.Force(growth) // it is in use already
}

// chargeGrowth is charge for a row whose histogram took so many bytes before. It is cheap if that has not changed.
func (t *table) chargeGrowth(r *row, h *histogram.Histogram, before int) {
	if h.Bytes() != before {
		t.charge(r)
	}
}
