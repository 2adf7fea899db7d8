package terminal

import (
	"fmt"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// estimateMark starts an estimate, the name of a row whose times are all estimates, and the notes on those.
const estimateMark = "≈ "

func marked(cell string, estimated bool) string {
	if estimated {
		return estimateMark + cell
	}
	return cell
}

// hotLines are those of a whole run, with its warm-up, by the name of the work.
type hotLines = map[string]totals.HotLine

// kernelSection draws the table of kernels, in the lines of a screen that others have not taken.
func (r Run) kernelSection(d diagnosis, lines hotLines, calls callsColumn, s Screen, linesTaken int) []string {
	t := r.sum()
	var table *table
	var work []totals.Work
	switch parts := r.workers(); {
	case len(parts) <= 1:
		work = t.Work()
		table = kernelTable(work, calls)
	case d.hasSeveralJobs():
		work = workOf(r.kernels(parts))
		table = kernelTable(work, calls)
	default:
		table, work = r.mergedKernelTable(parts)
	}
	if len(work) == 0 {
		return []string{fit(d.noKernels(), s.Width), ""}
	}

	table.addLines(work, lines)
	table.notes = slices.Concat(table.notes, coverageNote("", t), graphNotes(work))
	classes := wrapAll(classLine(t, work), s.Width)
	linesTaken += len(classes) + len(wrapAll(table.notes, s.Width))
	return append(classes, table.render(s.Width, kernelRows(s, linesTaken))...)
}

func kernelRows(s Screen, linesTaken int) int {
	const (
		fewest     = 3
		otherLines = 2 // the heading and an empty line
	)
	if s.Rows <= 0 {
		return 0
	}
	return max(fewest, s.Rows-linesTaken-otherLines)
}

func kernelTable(work []totals.Work, calls callsColumn) *table {
	allSeconds := totalSeconds(work)
	table := newTable("SHARE", "TIME", calls.heading(), "MEAN", "P99", "KERNEL")
	table.optional = []string{"MEAN", "TIME"}
	for _, w := range work {
		table.add(
			unlessZero(w.Seconds/allSeconds, percent),
			timeOf(w.Seconds),
			unlessZero(w.Calls, calls.format),
			phrase.Duration(w.Mean()),
			phrase.Duration(w.P99()),
			rowName(w),
		)
	}
	return table
}

func totalSeconds(work []totals.Work) float64 {
	var total float64
	for _, w := range work {
		total += w.Seconds
	}
	return total
}

func rowName(w totals.Work) string {
	name := marked(w.Name, w.Estimated)
	if w.Kernels != "" {
		name += ": " + w.Kernels
	}
	return name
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
