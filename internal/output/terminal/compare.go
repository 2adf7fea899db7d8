package terminal

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Compare returns the verdicts, errors and NaNs of two runs, each kernel's time in them with the largest change first,
// and what each of them lacks.
func Compare(before, after Run, s Screen) string {
	before = before.withSum()
	after = after.withSum()
	troubleOf := func(title string, r Run) []string {
		verdicts := diagnose(r.jobs(), false).lines(r.sum(), s)
		return titled(title, append(verdicts, r.errorTable(s).render(s.Width, errorRows(s))...))
	}
	return join(
		troubleOf("Before:", before),
		troubleOf("After:", after),
		comparisonTable(before, after).render(s.Width, s.Rows),
		titled("Before:", append(before.losses(s), "")),
		titled("After:", after.losses(s)),
	)
}

// titled puts a title above a section, unless that is empty.
func titled(title string, section []string) []string {
	if len(section) == 0 {
		return nil
	}
	return slices.Insert(section, 0, title)
}

func comparisonTable(before, after Run) *table {
	old := before.kernels(before.workers())
	current := after.kernels(after.workers())

	inEither := maps.Clone(old)
	maps.Copy(inEither, current)
	changes := map[string]float64{}
	for name := range inEither {
		difference := math.Abs(current[name].Seconds - old[name].Seconds)
		changes[name] = max(difference, math.SmallestNonzeroFloat64) // largestFirst leaves out zeros
	}

	table := newTable("BEFORE", "AFTER", "CHANGE", "CALLS", "PER CALL", "KERNEL")
	table.optional = []string{"CALLS"}
	table.add(comparisonRow("all kernels", sumOf(old), sumOf(current))...)
	for _, name := range largestFirst(changes) {
		both := inEither[name].Work
		both.Estimated = old[name].Estimated || current[name].Estimated
		both.Kernels = cmp.Or(both.Kernels, old[name].Kernels)
		table.add(comparisonRow(rowName(both), old[name].Work, current[name].Work)...)
	}

	table.notes = slices.Concat(
		coverageNote("before, ", before.sum()),
		coverageNote("after, ", after.sum()),
		graphNotes(slices.Concat(workOf(old), workOf(current))),
	)
	return table
}

// sumOf returns the time of all kernels, with no calls.
func sumOf(kernels map[string]kernelInRun) totals.Work {
	return totals.Work{Seconds: totalSeconds(workOf(kernels))}
}

func isUntimed(w totals.Work) bool { return w.Calls > 0 && w.Seconds == 0 }

func comparisonRow(name string, before, after totals.Work) []string {
	timeChange := change(before.Seconds, after.Seconds)
	if isUntimed(before) || isUntimed(after) {
		timeChange = ""
	}
	return []string{
		timeOf(before.Seconds),
		timeOf(after.Seconds),
		timeChange,
		change(before.Calls, after.Calls),
		change(before.Mean(), after.Mean()),
		name,
	}
}
