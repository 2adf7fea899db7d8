package terminal

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/parallel"
)

// kernelInRun is one kernel's work in a whole run.
type kernelInRun struct {
	totals.Work
	secondsByPart []float64 // in the order of the parts, with 0 where the kernel did not run
}

// kernels returns the work of some parts, by its name.
func (r Run) kernels(parts []string) map[string]kernelInRun {
	kernels := map[string]kernelInRun{}
	workOfPart := func(part string) []totals.Work { return r.Parts[part].Work() }
	for i, work := range parallel.Map(parts, workOfPart) {
		for _, w := range work {
			kernel, known := kernels[w.Name]
			if !known {
				kernel.Work = totals.Work{Name: w.Name, Source: w.Source}
				kernel.secondsByPart = make([]float64, len(parts))
			}
			kernel.Add(w)
			kernel.secondsByPart[i] += w.Seconds
			kernels[w.Name] = kernel
		}
	}
	return kernels
}

// workOf returns the kernels' sums, the longest first.
func workOf(kernels map[string]kernelInRun) []totals.Work {
	var work []totals.Work
	for _, kernel := range kernels {
		work = append(work, kernel.Work)
	}
	slices.SortFunc(work, totals.LongestFirst)
	return work
}

// mergedKernelTable returns the table of kernels of a run with several workers, and the work in it.
func (r Run) mergedKernelTable(parts []string) (*table, []totals.Work) {
	kernels := r.kernels(parts)
	work := workOf(kernels)
	allSeconds := totalSeconds(work)

	table := newTable("SHARE", "TIME", "MEAN", "P99", "CALLS", "MIN", "MEDIAN", "MAX", "MAX IN", "KERNEL")
	table.optional = []string{"TIME", "MEAN", "CALLS", "MIN"}
	table.notes = []string{"MIN, MEDIAN and MAX are of each rank's total time, and P99 is of single calls."}
	for _, w := range work {
		if w.Seconds == 0 {
			table.add("", noTime, "", "", unlessZero(w.Calls, whole), "", "", "", "", rowName(w))
			continue
		}

		secondsByPart := kernels[w.Name].secondsByPart
		longest := slices.Max(secondsByPart)
		table.add(
			percent(w.Seconds/allSeconds),
			phrase.Duration(w.Seconds),
			phrase.Duration(w.Mean()),
			phrase.Duration(w.P99()),
			unlessZero(w.Calls, whole),
			timeOf(slices.Min(secondsByPart)),
			timeOf(totals.Median(secondsByPart)),
			phrase.Duration(longest),
			parts[slices.Index(secondsByPart, longest)],
			rowName(w),
		)
	}
	return table, work
}
