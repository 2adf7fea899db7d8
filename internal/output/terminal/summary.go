package terminal

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Summary returns the verdicts and the answer, the errors and NaNs, the peaks of memory, then tables of devices, ranks,
// graphs, kernels, the warm-up, collectives, regions, copies and log sites, and last what is missing. With a period it
// gives rates over that period, and otherwise totals.
func Summary(t totals.Totals, period time.Duration, s Screen) string {
	r := runOf(t)
	return r.summary(diagnose(r.jobs(), false), period, s)
}

// runOf returns the run of one exporter.
func runOf(t totals.Totals) Run { return Run{Parts: map[string]totals.Totals{"": t}} }

// Merged returns one summary for a run. Of one job's ranks it gives each kernel's least, median and most time,
// and says which had the errors and the losses.
func (r Run) Merged(s Screen) string {
	r = r.withSum()
	return r.summary(diagnose(r.jobs(), false), 0, s)
}

func (r Run) summary(d diagnosis, period time.Duration, s Screen) string {
	t := r.sum()
	steady := r.forKernels()
	calls := callsColumn{period: period}

	first := d.lines(t, s)
	rest := s
	if s.Rows > 0 {
		rest.Rows = max(1, s.Rows-len(first))
	}
	first = append(first, r.errorTable(s).render(s.Width, errorRows(rest))...)
	last := r.losses(s)

	// On a screen of limited height, the kernels get the rows that the other tables leave.
	above := slices.Concat(
		memoryLines(t, s),
		deviceTable(t, period).render(s.Width, s.Rows/3),
		d.rankTable(s).render(s.Width, rankTableRows(s)),
		graphTable(steady.sum(), calls).render(s.Width, minorTableRows(s)),
	)
	below := slices.Concat(
		warmUpSection(t, s),
		collectiveTable(t, calls).render(s.Width, minorTableRows(s)),
		regionTable(t, calls).render(s.Width, minorTableRows(s)),
		copyTable(t, calls).render(s.Width, minorTableRows(s)),
		logSiteTable(t.Cumulative()).render(s.Width, minorTableRows(s)), // one warning matters long after it
	)
	linesTaken := len(first) + len(above) + len(below) + len(last)
	kernels := steady.kernelSection(d, t.HottestLines(), calls, s, linesTaken)

	middle := slices.Concat(above, kernels, below)
	if s.Rows > 0 {
		middle = shorten(middle, s.Rows-len(first)-len(last), s.Width)
	}
	return join(first, middle, last)
}

// shorten returns at most so many lines, but at least one. If some do not fit, the last says so.
func shorten(lines []string, most, width int) []string {
	if len(lines) <= most {
		return lines
	}
	kept := slices.Clone(lines[:max(0, most-1)])
	note := fmt.Sprintf("… %d more lines do not fit", len(lines)-len(kept))
	return append(kept, fit(note, width))
}

// errorRows lets the errors take up to half of a screen.
func errorRows(s Screen) int {
	const otherLines = 2 // the heading and an empty line
	if s.Rows <= 0 {
		return 0
	}
	return max(2, s.Rows/2-otherLines)
}

func minorTableRows(s Screen) int {
	if s.Rows <= 0 {
		return 0
	}
	return max(2, s.Rows/8)
}

// callsColumn shows calls as a total, or as a rate if it has a period.
type callsColumn struct {
	period time.Duration
}

func (c callsColumn) heading() string {
	if c.period > 0 {
		return "CALLS/s"
	}
	return "CALLS"
}

func (c callsColumn) format(calls float64) string {
	if c.period > 0 {
		return phrase.Digits(calls / c.period.Seconds())
	}
	return whole(calls)
}

func regionTable(t totals.Totals, calls callsColumn) *table {
	counts := t.By("gpu_region_calls_total", "region")
	host := t.By("gpu_region_host_seconds_total", "region")
	device := t.By("gpu_region_device_seconds_total", "region")
	estimated := t.By("gpu_region_estimated_seconds_total", "region")
	energy := t.By("gpu_region_energy_joules_total", "region")

	longerTime := map[string]float64{}
	for name := range counts {
		longerTime[name] = max(host[name], device[name])
	}

	table := newTable(calls.heading(), "HOST", "DEVICE", "ENERGY", "REGION")
	for _, name := range largestFirst(longerTime) {
		table.add(
			calls.format(counts[name]),
			unlessZero(host[name], phrase.Duration),
			marked(unlessZero(device[name], phrase.Duration), estimated[name] > 0),
			unlessZero(energy[name], joules),
			name,
		)
	}
	return table
}

// logSiteTable lists the sites by level. Errors have a table of their own.
func logSiteTable(t totals.Totals) *table {
	table := newTable("RECORDS", "LEVEL", "LOG SITE")
	records := t.By("gpu_log_records_total", "level", "site")
	busiestFirst := largestFirst(records)
	for _, level := range []string{"warn", "info", "debug"} {
		for _, key := range busiestFirst {
			if site, ok := strings.CutPrefix(key, level+" "); ok {
				table.add(whole(records[key]), level, site)
			}
		}
	}
	return table
}
