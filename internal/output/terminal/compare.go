package terminal

import (
	"maps"
	"math"
)

// Compare returns each kernel's time in two runs, the largest change first.
func Compare(before, after Run, s Screen) string {
	old := before.kernels()
	current := after.kernels()

	inEither := maps.Clone(old)
	maps.Copy(inEither, current)
	changes := map[string]float64{}
	for name := range inEither {
		difference := math.Abs(current[name].seconds - old[name].seconds)
		changes[name] = max(difference, math.SmallestNonzeroFloat64) // largestFirst leaves out zeros
	}

	table := newTable("BEFORE", "AFTER", "CHANGE", "CALLS", "PER CALL", "KERNEL")
	table.optional = []string{"CALLS"}
	allOld := kernelInRun{seconds: totalSeconds(old)}
	allCurrent := kernelInRun{seconds: totalSeconds(current)}
	table.add(comparisonRow("all kernels", allOld, allCurrent)...)
	for _, name := range largestFirst(changes) {
		table.add(comparisonRow(name, old[name], current[name])...)
	}
	return join(table.render(s.Width, s.Rows))
}

func comparisonRow(name string, before, after kernelInRun) []string {
	return []string{
		duration(before.seconds),
		duration(after.seconds),
		change(before.seconds, after.seconds),
		change(before.calls, after.calls),
		change(before.seconds/before.calls, after.seconds/after.calls),
		name,
	}
}
