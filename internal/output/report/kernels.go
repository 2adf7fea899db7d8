package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Kernels has the device's work, the longest first. Of one job's ranks it gives each kernel's least, median and most
// time. Several workloads have rows of their own.
func (r *Report) Kernels() *Table {
	var table *Table
	var work []totals.Work
	parts := r.steady.workers()
	if len(parts) > 1 && !r.hasSeveralJobs() && len(largestFirst(r.gpuSeconds())) <= 1 {
		table, work = r.kernelsOfRanks(parts)
	} else {
		table, work = r.kernelsOfWorkloads()
	}
	if len(work) == 0 {
		table.Intro = []string{r.noKernels()}
		return table
	}

	t := r.steady.sum()
	table.Intro = classLine(t, work)
	table.Notes = slices.Concat(table.Notes, coverageNote("", t), graphNotes(work))
	return table
}

// kernelOfWorkload is a row of the table of kernels.
type kernelOfWorkload struct {
	totals.Work
	workload string
	line     totals.HotLine
}

// kernelsOfWorkloads returns the table, and the work in it.
func (r *Report) kernelsOfWorkloads() (*Table, []totals.Work) {
	var rows []kernelOfWorkload
	var work []totals.Work
	working := 0
	withWarmUp := r.sum.ByWorkload()
	for workload, t := range r.steady.sum().ByWorkload() {
		lines := withWarmUp[workload].HottestLines()
		own := t.Work()
		for _, w := range own {
			rows = append(rows, kernelOfWorkload{Work: w, workload: workload, line: lines[w.Name]})
		}
		if len(own) > 0 {
			working++
		}
	}
	slices.SortFunc(rows, func(a, b kernelOfWorkload) int {
		return cmp.Or(totals.LongestFirst(a.Work, b.Work), cmp.Compare(a.workload, b.workload))
	})
	for _, row := range rows {
		work = append(work, row.Work)
	}

	allSeconds := totalSeconds(work)
	table := newTable("Kernels", "SHARE", "TIME", r.calls.heading(), "MEAN", "P99", "WORKLOAD", "KERNEL")
	table.Optional = []string{"MEAN", "TIME"}
	for _, row := range rows {
		var workload Cell
		if working > 1 {
			workload = name(row.workload)
		}
		table.Rows = append(table.Rows, Row{Line: row.line, Cells: []Cell{
			unlessZero(row.Seconds/allSeconds, percent),
			figure(row.Seconds, timeOf),
			unlessZero(row.Calls, r.calls.format),
			figure(row.Mean(), phrase.Duration),
			figure(row.P99(), phrase.Duration),
			workload,
			rowName(row.Work),
		}})
	}
	return table, work
}

func totalSeconds(work []totals.Work) float64 {
	var total float64
	for _, w := range work {
		total += w.Seconds
	}
	return total
}

func rowName(w totals.Work) Cell {
	if w.Kernels == "" {
		return name(w.Name).marked(w.Estimated)
	}
	return name(w.Name + ": " + w.Kernels).marked(w.Estimated)
}

// coverageNote returns a line on how much of the work light timers have really timed, or none if nothing is estimated.
func coverageNote(when string, t totals.Totals) []string {
	// Copies count only if nothing else is estimated, since the line is below the kernels.
	c := t.Coverage(gpulog.Kernel, gpulog.Graph)
	what := "launches"
	if !c.IsEstimated() {
		c = t.Coverage(gpulog.Copy)
		what = "copies"
	}
	if !c.IsEstimated() {
		return nil
	}

	// In a short period, samples can run ahead of their counts.
	timed := min(1, c.TimedLaunches/max(1, c.Launches))
	measured := min(1, c.MeasuredSeconds/c.Seconds)
	return []string{fmt.Sprintf("%s%sestimated from %s of %s, with %s of the time; counts are exact",
		estimateMark, when, smallPercent(timed), what, smallPercent(measured))}
}

// graphNotes explains the rows that graphs have in a table of some work.
func graphNotes(work []totals.Work) []string {
	has := func(source totals.Source) bool {
		return slices.ContainsFunc(work, func(w totals.Work) bool { return w.Source == source })
	}

	var notes []string
	if has(totals.InGraphs) {
		notes = append(notes, estimateMark+"(in graphs): estimated from a sample of each graph's own launches")
	}
	if has(totals.UnsplitGraph) {
		notes = append(notes, "To split a graph as it runs: gpu-exporter control --timers exact --for 5s")
	}
	return notes
}
