package exporter

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// history keeps the values that have left a live table's rows, so that totals lose nothing. It is a table that is
// never scraped: its rows stay candidates, of which the lightest are evicted to "other".
type history struct {
	*table
	workloads    map[string]bool // those that it names; any more are "other"
	maxWorkloads int
}

func newHistory(declared *layout, o Options) *history {
	return &history{table: newTable(declared, o), workloads: map[string]bool{}, maxWorkloads: o.MaxKernels}
}

// add takes in a row's values. A nil history ignores them, and so does one whose totals are restated.
func (h *history) add(r *row) {
	if h != nil && !h.Restated {
		h.absorb(r, h.named(r.labels))
	}
}

// namedRow is table.row under the labels that the history keeps.
func (h *history) namedRow(weight float64, labels []string) *row {
	return h.row(weight, h.named(labels))
}

// named returns the labels under which the history keeps a row.
func (h *history) named(labels []string) []string {
	workload := labels[0]
	if !h.workloads[workload] && len(h.workloads) >= h.maxWorkloads {
		return withOtherWorkload(labels)
	}
	h.workloads[workload] = true
	return labels
}

func withOtherWorkload(labels []string) []string {
	return slices.Concat([]string{gpulog.Other}, labels[1:])
}

// absorb adds the values of another table's row to the row with some labels.
func (t *table) absorb(from *row, labels []string) {
	r := t.row(from.weight+from.earlierWeight, labels)
	r.addSums(from, t.Columns)
	r.takeGauges(from, t.Columns)
	t.charge(r)
}

// newSum returns an empty table like t, for one snapshot.
func (t *table) newSum(maxRows int) *table {
	sum := newTable(t.layout, Options{Expiry: noExpiry, ClassicBuckets: t.classicBuckets})
	sum.maxRows = maxRows
	sum.maxCandidates = noCap
	sum.memory = nil
	return sum
}

// totals returns a table of all that a live one has ever counted. Settling it gives the heaviest rows the places.
func (t *table) totals() *table {
	sum := t.newSum(t.maxRows)

	// Oldest first, since the last value of a gauge wins.
	for _, r := range slices.Concat(t.history.shown, t.history.candidates) {
		sum.absorb(r, r.labels)
	}
	if t.Restated {
		return sum
	}
	for _, r := range slices.Concat(t.shown, t.candidates) {
		if r.state != other {
			sum.absorb(r, r.labels)
		}
	}
	return sum
}
