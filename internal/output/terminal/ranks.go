package terminal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// kernelInRun is one kernel's work in a whole run.
type kernelInRun struct {
	totals.Work
	secondsByPart []float64 // in the order of the parts, with 0 where the kernel did not run
}

// kernels returns the work of some parts, by its name.
func (r Run) kernels(parts []string) map[string]kernelInRun {
	kernels := map[string]kernelInRun{}
	for i, part := range parts {
		for _, w := range r.Parts[part].Work() {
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

// rankTable returns the table of kernels of a run with several workers, and the work in it.
func (r Run) rankTable(parts []string) (*table, []totals.Work) {
	kernels := r.kernels(parts)
	work := workOf(kernels)
	allSeconds := totalSeconds(work)

	table := newTable("SHARE", "TIME", "MEAN", "P99", "CALLS", "MIN", "MEDIAN", "MAX", "SLOWEST", "KERNEL")
	table.optional = []string{"TIME", "MEAN", "CALLS", "MIN"}
	table.notes = []string{"MIN, MEDIAN and MAX are of each rank's total time, and P99 is of single calls."}
	for _, w := range work {
		secondsByPart := kernels[w.Name].secondsByPart
		longest := slices.Max(secondsByPart)
		table.add(
			percent(w.Seconds/allSeconds),
			duration(w.Seconds),
			duration(w.Mean()),
			duration(w.P99()),
			unlessZero(w.Calls, whole),
			duration(slices.Min(secondsByPart)),
			duration(median(secondsByPart)),
			duration(longest),
			parts[slices.Index(secondsByPart, longest)],
			rowName(w),
		)
	}
	return table, work
}

// straggler returns a line that names the slowest rank, or no lines if there is only one.
// It goes by compute time: healthy ranks look slow in collectives, where they wait for the straggler.
func (r Run) straggler(s Screen) []string {
	compute := r.computeSeconds()
	order := largestFirst(compute)
	if len(order) < 2 {
		return nil
	}

	slowest := order[0]
	excess := compute[slowest]/median(slices.Collect(maps.Values(compute))) - 1
	line := fmt.Sprintf("Slowest of %d: %s, with %s of compute, %s above the median.",
		len(order), slowest, duration(compute[slowest]), percent(excess))
	return wrapAll([]string{line}, s.Width)
}

// computeSeconds returns the compute time of each rank, or of each part if no series has a rank.
func (r Run) computeSeconds() map[string]float64 {
	byRank := map[string]float64{}
	byPart := map[string]float64{}
	for part, t := range r.Parts {
		for key, seconds := range t.By("gpu_workload_busy_seconds_total", "kind", "rank") {
			rank, isCompute := strings.CutPrefix(key, "compute ")
			if !isCompute {
				continue
			}
			if rank == "" {
				byPart[part] += seconds
			} else {
				byRank[RankName(rank)] += seconds
			}
		}
	}

	if len(byRank) == 0 {
		return byPart
	}
	return byRank
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	lower := sorted[(len(sorted)-1)/2]
	upper := sorted[len(sorted)/2]
	return (lower + upper) / 2
}
