package terminal

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// errorTable lists the errors and NaNs from the start of a run, however long ago they were.
func (r Run) errorTable(s Screen) *table {
	table := newTable("RECORDS", "LEVEL", "WHERE", "ERROR OR NaN")
	table.rowsAre = "errors and NaNs"
	for _, c := range r.count(errorsAndNaNs) {
		table.add(whole(c.n), c.kind, listParts(c.parts, s), c.name)
	}
	return table
}

// errorsAndNaNs takes the most frequent of each in turn, so that a table that is cut still has both.
func errorsAndNaNs(t totals.Totals) []count {
	errors := errorsBySite(t)
	nonFinite := t.By("gpu_log_nonfinite_total", "name")
	sites := largestFirst(errors)
	names := largestFirst(nonFinite)

	var counts []count
	for i := range max(len(sites), len(names)) {
		if i < len(sites) {
			counts = append(counts, count{subject: subject{kind: "error", name: sites[i]}, n: errors[sites[i]]})
		}
		if i < len(names) {
			counts = append(counts, count{subject: subject{kind: "NaN", name: names[i]}, n: nonFinite[names[i]]})
		}
	}
	return counts
}

// errorsBySite has the errors whose site has no series any more under "other".
func errorsBySite(t totals.Totals) map[string]float64 {
	errors := map[string]float64{}
	withoutSite, _ := t.Sum("gpu_log_errors_total")
	for key, n := range t.By("gpu_log_records_total", "level", "site") {
		if site, isError := strings.CutPrefix(key, "error "); isError {
			errors[site] = n
			withoutSite -= n
		}
	}
	errors["other"] += max(0, withoutSite)
	return errors
}
