package report

import (
	"fmt"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// A warm-up with less than this share of the device's time stays in the table of kernels, whose counts are then those
// of the whole run.
const notableWarmUp = 0.01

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

// WarmUp says how long that took, and has what [Report.Kernels] leaves out. It is to follow that table.
func (r *Report) WarmUp() *Table {
	table := newTable("Warm-up", "TIME", "CALLS", "RAN", "KERNEL IN WARM-UP")
	w, known := r.sum.WarmUp()
	if !known {
		return table
	}
	took := fmt.Sprintf("Warm-up took %s, with %s and %s of GPU time.",
		phrase.Duration(w.Seconds), counted(w.Launches, "launch", "launches"), phrase.Duration(w.DeviceSeconds))
	if w.Share < notableWarmUp {
		table.Intro = []string{took + " The table above includes it."}
		return table
	}

	table.Intro = []string{took + " The table above leaves it out."}
	for _, k := range r.sum.WarmUpKernels() {
		ran := "later too"
		if k.OnlyThen {
			ran = "only then"
		}
		table.add(figure(k.Seconds, timeOf), unlessZero(k.Calls, whole), words(ran), rowName(k.Work))
	}
	return table
}
