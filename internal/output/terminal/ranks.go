package terminal

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Run holds the totals of each part of a job, by its name. A part is a rank, or a file where there
// are no ranks.
type Run map[string]totals.Totals

// kernelInRun is one kernel's work in a whole run.
type kernelInRun struct {
	calls, seconds float64
	secondsByPart  []float64 // in the order of Run.parts, with 0 where the kernel did not run
}

func (r Run) parts() []string {
	return slices.Sorted(maps.Keys(r))
}

func (r Run) kernels() map[string]kernelInRun {
	kernels := map[string]kernelInRun{}
	for i, part := range r.parts() {
		for _, w := range r[part].Work() {
			kernel := kernels[w.Name]
			if kernel.secondsByPart == nil {
				kernel.secondsByPart = make([]float64, len(r))
			}
			kernel.calls += w.Calls
			kernel.seconds += w.Seconds
			kernel.secondsByPart[i] += w.Seconds
			kernels[w.Name] = kernel
		}
	}
	return kernels
}

func totalSeconds(kernels map[string]kernelInRun) float64 {
	var total float64
	for _, kernel := range kernels {
		total += kernel.seconds
	}
	return total
}

// Merged returns one table for a run: each kernel's time in its fastest, median and slowest part.
// A run of one part gets that part's [Summary].
func (r Run) Merged(s Screen) string {
	parts := slices.Collect(maps.Values(r))
	if len(parts) == 1 {
		return join([]string{Summary(parts[0], 0, s)}, r.straggler(s))
	}
	return join(r.table().render(s.Width, s.Rows), r.straggler(s), losses(totals.Merge(parts...), s.Width))
}

func (r Run) table() *table {
	parts := r.parts()
	kernels := r.kernels()
	allSeconds := totalSeconds(kernels)

	seconds := map[string]float64{}
	for name, kernel := range kernels {
		seconds[name] = kernel.seconds
	}

	table := newTable("SHARE", "CALLS", "MIN", "MEDIAN", "MAX", "SLOWEST", "KERNEL")
	table.optional = []string{"CALLS", "SHARE"}
	for _, name := range largestFirst(seconds) {
		kernel := kernels[name]
		longest := slices.Max(kernel.secondsByPart)
		slowestPart := parts[slices.Index(kernel.secondsByPart, longest)]
		table.add(
			percent(kernel.seconds/allSeconds),
			unlessZero(kernel.calls, whole),
			duration(slices.Min(kernel.secondsByPart)),
			duration(median(kernel.secondsByPart)),
			duration(longest),
			slowestPart,
			name,
		)
	}
	return table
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
	return []string{fit(line, s.Width)}
}

// computeSeconds returns the compute time of each rank, or of each part if no series has a rank.
func (r Run) computeSeconds() map[string]float64 {
	byRank := map[string]float64{}
	byPart := map[string]float64{}
	for part, t := range r {
		for key, seconds := range t.By("gpu_workload_busy_seconds_total", "kind", "rank") {
			rank, isCompute := strings.CutPrefix(key, "compute ")
			if !isCompute {
				continue
			}
			if rank == "" {
				byPart[part] += seconds
			} else {
				byRank["rank "+rank] += seconds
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
