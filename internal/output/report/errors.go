package report

import (
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Errors lists the errors and NaNs from the start of a run, however long ago they were.
func (r *Report) Errors() *Table {
	table := newTable("Errors and NaNs", "RECORDS", "LEVEL", "WHERE", "ERROR OR NaN")
	table.RowsAre = "errors and NaNs"
	for _, c := range r.run.count(errorsAndNaNs) {
		table.add(figure(c.n, whole), words(c.kind), words(r.listParts(c.parts)), name(c.name))
	}
	return table
}

// logSites lists the other sites by level, likewise: one warning matters long after it.
func (r *Report) logSites() *Table {
	table := newTable("Log sites", "RECORDS", "LEVEL", "LOG SITE")
	records := r.sum.Cumulative().By("gpu_log_records_total", "level", "site")
	busiestFirst := largestFirst(records)
	for _, level := range []string{"warn", "info", "debug"} {
		for _, key := range busiestFirst {
			if site, ok := strings.CutPrefix(key, level+" "); ok {
				table.add(figure(records[key], whole), words(level), name(site))
			}
		}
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
