package report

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

// kernelsOfRanks returns the table of kernels of a job with several workers, and the work in it.
func (r *Report) kernelsOfRanks(parts []string) (*Table, []totals.Work) {
	kernels := r.steady.kernels(parts)
	work := workOf(kernels)
	allSeconds := totalSeconds(work)
	lines := r.sum.HottestLines()

	table := newTable("Kernels", "SHARE", "TIME", "MEAN", "P99", "CALLS", "MIN", "MEDIAN", "MAX", "MAX IN", "KERNEL")
	table.Optional = []string{"TIME", "MEAN", "CALLS", "MIN"}
	table.Notes = []string{"MIN, MEDIAN and MAX are of each rank's total time, and P99 is of single calls."}
	for _, w := range work {
		cells := []Cell{
			unlessZero(w.Seconds/allSeconds, percent),
			figure(w.Seconds, timeOf),
			figure(w.Mean(), phrase.Duration),
			figure(w.P99(), phrase.Duration),
			unlessZero(w.Calls, whole),
		}
		cells = slices.Concat(cells, overRanks(kernels[w.Name].secondsByPart, parts), []Cell{rowName(w)})
		table.Rows = append(table.Rows, Row{Cells: cells, Line: lines[w.Name]})
	}
	return table, work
}

// overRanks returns the least, the median and the most of a kernel's times, and the part that has the most.
func overRanks(secondsByPart []float64, parts []string) []Cell {
	longest := slices.Max(secondsByPart)
	if longest == 0 {
		return []Cell{{}, {}, {}, {}}
	}
	return []Cell{
		figure(slices.Min(secondsByPart), timeOf),
		figure(totals.Median(secondsByPart), timeOf),
		figure(longest, timeOf),
		words(parts[slices.Index(secondsByPart, longest)]),
	}
}
