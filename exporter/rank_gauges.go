package exporter

import (
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// rankGauges are the tables that are filled from the ranks.
var rankGauges = []catalog.ID{
	catalog.Flight, catalog.HostStates, catalog.Stall, catalog.LongestStall,
	catalog.LastCrash, catalog.CrashMemory,
	catalog.Sequences, catalog.Communicators,
}

// showRanks makes those tables hold what a scrape shows.
func (e *Exporter) showRanks(now time.Time) {
	for _, id := range rankGauges {
		e.tables[id].emptyRows()
	}
	for _, r := range e.ranks.byKey {
		if e.isCurrent(r.seenIn) {
			e.showRank(r, now)
		}
	}
	for _, id := range rankGauges {
		e.tables[id].removeEmptyRows()
	}
}

func (e *Exporter) showRank(r *rank, now time.Time) {
	r.putFlight(&e.tables, r.runningFlight())
	r.putLongestStall(&e.tables, r.longestRunning())
	if r.crash != nil && e.isCurrent(r.crash.workload) {
		r.putCrash(&e.tables)
	}

	// Where a rank that has ended stopped says which collective the others wait in.
	withEnded := now.Sub(r.endedAt) <= e.options.Expiry
	shown := r.communicators.latestFirst(withEnded)
	r.putCommunicators(&e.tables, thoseThatFit(shown, e.options.MaxKernels))
}

// putLastValues puts the rank's gauges in the tables of totals.
func (r *rank) putLastValues(tables *tableSet) {
	r.putFlight(tables, r.lastFlight())
	r.putLongestStall(tables, longer(r.longestRunning(), r.longestEnded))
	if r.crash != nil {
		r.putCrash(tables)
	}
	r.putCommunicators(tables, r.communicators.latestFirst(true))
}

// put sets the rank's series in a table of one gauge.
func (r *rank) put(t *table, value float64, labels ...string) {
	t.row(0, r.labels(labels...)).set(catalog.Value, value)
}
