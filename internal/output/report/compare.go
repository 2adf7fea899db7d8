package report

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Compare returns each kernel's time in two runs, with the largest change first.
func Compare(before, after *Report) *Table {
	old := before.run.kernels(before.run.workers())
	current := after.run.kernels(after.run.workers())
	lines := before.sum.HottestLines()
	maps.Copy(lines, after.sum.HottestLines())

	inEither := maps.Clone(old)
	maps.Copy(inEither, current)
	changes := map[string]float64{}
	for name := range inEither {
		difference := math.Abs(current[name].Seconds - old[name].Seconds)
		changes[name] = max(difference, math.SmallestNonzeroFloat64) // largestFirst leaves out zeros
	}

	table := newTable("Kernels", "BEFORE", "AFTER", "CHANGE", "CALLS", "PER CALL", "KERNEL")
	table.Optional = []string{"CALLS"}
	table.add(comparisonRow(words("all kernels"), sumOf(old), sumOf(current))...)
	for _, name := range largestFirst(changes) {
		both := inEither[name].Work
		both.Estimated = old[name].Estimated || current[name].Estimated
		both.Kernels = cmp.Or(both.Kernels, old[name].Kernels)
		cells := comparisonRow(rowName(both), old[name].Work, current[name].Work)
		table.Rows = append(table.Rows, Row{Cells: cells, Line: lines[name]})
	}

	table.Notes = slices.Concat(
		coverageNote("before, ", before.sum),
		coverageNote("after, ", after.sum),
		graphNotes(slices.Concat(workOf(old), workOf(current))),
	)
	return table
}

// sumOf returns the time of all kernels, with no calls.
func sumOf(kernels map[string]kernelInRun) totals.Work {
	return totals.Work{Seconds: totalSeconds(workOf(kernels))}
}

func isUntimed(w totals.Work) bool { return w.Calls > 0 && w.Seconds == 0 }

func comparisonRow(kernel Cell, before, after totals.Work) []Cell {
	timeChange := change(before.Seconds, after.Seconds)
	if isUntimed(before) || isUntimed(after) {
		timeChange = Cell{}
	}
	return []Cell{
		figure(before.Seconds, timeOf),
		figure(after.Seconds, timeOf),
		timeChange,
		change(before.Calls, after.Calls),
		change(before.Mean(), after.Mean()),
		kernel,
	}
}
