package terminal

import (
	"fmt"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

const (
	// A warm-up with less than this share of the device's time stays in the table of kernels, whose counts are then
	// those of the whole run.
	notableWarmUp = 0.01
	warmUpRows    = 5
)

// forKernels returns the run that the table of kernels shows: its steady state, if the warm-up would distort that.
func (r Run) forKernels() Run {
	sum := r.sum()
	if w, known := sum.WarmUp(); !known || w.Share < notableWarmUp {
		return r
	}

	steady := r
	steady.Parts = map[string]totals.Totals{}
	for name, part := range r.Parts {
		steady.Parts[name] = part.WithoutWarmUp()
	}
	steady.summed = nil
	return steady.withSum()
}

// warmUpSection says how long the warm-up took, and has what [Run.forKernels] leaves out.
func warmUpSection(t totals.Totals, s Screen) []string {
	w, known := t.WarmUp()
	if !known {
		return nil
	}
	line := fmt.Sprintf("Warm-up took %s, with %s launches and %s of GPU time.",
		phrase.Duration(w.Seconds), whole(w.Launches), phrase.Duration(w.DeviceSeconds))
	if w.Share < notableWarmUp {
		return append(wrapAll([]string{line + " The table above includes it."}, s.Width), "")
	}

	table := newTable("TIME", "CALLS", "RAN", "KERNEL IN WARM-UP")
	for _, k := range t.WarmUpKernels() {
		ran := "later too"
		if k.OnlyThen {
			ran = "only then"
		}
		table.add(timeOf(k.Seconds), unlessZero(k.Calls, whole), ran, rowName(k.Work))
	}
	lines := wrapAll([]string{line + " The table above leaves it out."}, s.Width)
	if len(table.rows) == 0 {
		return append(lines, "")
	}
	return append(lines, table.render(s.Width, warmUpTableRows(s))...)
}

// warmUpTableRows lists all kernels where there is no limit, so that no count is lost.
func warmUpTableRows(s Screen) int {
	return min(minorTableRows(s), warmUpRows+1)
}
