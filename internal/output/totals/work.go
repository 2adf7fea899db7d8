package totals

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
)

// Work is a kernel's, or a graph's, part in the totals.
type Work struct {
	Name    string
	Calls   float64 // 0 if not known
	Timed   float64 // the calls whose time Seconds has, measured or estimated; 0 if not known
	Seconds float64
	Source  Source

	Estimated bool             // some of Seconds was not measured
	Durations histogram.Counts // of single launches; empty if not known
	Unbinned  float64          // the timed calls that Durations lacks
	Kernels   string           // those of an unsplit graph, if they are known
}

// Source says what some [Work] is.
type Source uint8

// The sources of work.
const (
	Launched     Source = iota // a kernel that was launched by itself
	InGraphs                   // a kernel's part of the time of graphs
	UnsplitGraph               // the time of a graph that no kernel has a part of
)

// Add adds the same kernel's work in another process.
func (w *Work) Add(other Work) {
	w.Calls += other.Calls
	w.Timed += other.Timed
	w.Seconds += other.Seconds
	w.Estimated = w.Estimated || other.Estimated
	w.Unbinned += other.Unbinned
	w.Kernels = cmp.Or(w.Kernels, other.Kernels)
	if w.Durations == nil {
		w.Durations = histogram.Counts{}
	}
	for bucket, count := range other.Durations {
		w.Durations[bucket] += count
	}
}

// Mean returns the mean duration of the calls that have a time, or NaN.
func (w Work) Mean() float64 {
	if w.Timed <= 0 || w.Seconds == 0 {
		return math.NaN()
	}
	return w.Seconds / w.Timed
}

// P99 returns the 99th percentile of the calls' durations. It is NaN unless all of them are known, since the slow
// calls may be the very ones that are not.
func (w Work) P99() float64 {
	if w.Unbinned > 0 || w.Seconds == 0 {
		return math.NaN()
	}
	// The quantile's bucket can reach past all of a rare kernel's time.
	return min(w.Durations.Quantile(0.99), w.Seconds)
}

// DurationsFamily is the only histogram that [Totals.Work] reads.
const DurationsFamily = "gpu_kernel_duration_seconds"

// kernelCounters names two counters that have a kernel label.
type kernelCounters struct {
	calls, seconds string
	suffix         string // for the kernels' names
}

var launched = kernelCounters{calls: "gpu_kernel_launches_total", seconds: "gpu_kernel_seconds_total"}

// QUDA's profile, trace and async profile describe the same calls, so only one of them is shown.
var (
	qudaProfile = kernelCounters{
		calls:   "gpu_quda_calls_total",
		seconds: "gpu_quda_modeled_seconds_total",
		suffix:  " (modeled)",
	}
	qudaTrace = kernelCounters{
		calls:   "gpu_quda_traced_calls_total",
		seconds: "gpu_quda_traced_modeled_seconds_total",
		suffix:  " (modeled)",
	}
	qudaAsync = kernelCounters{
		calls:   "gpu_quda_async_calls_total",
		seconds: "gpu_quda_async_modeled_seconds_total",
		suffix:  " (modeled, async)",
	}
)

// Work returns all of the device's work but copies, the longest first. A graph's time is its kernels' as far as
// it has been split, and otherwise its own.
func (t Totals) Work() []Work {
	all := t.launchedKernels()
	all = append(all, t.kernels(qudaProfile)...)
	if len(all) == 0 {
		all = t.kernels(qudaTrace)
	}
	if len(all) == 0 {
		all = t.kernels(qudaAsync)
	}

	all = slices.Concat(all, t.kernelsInGraphs(), t.unsplitGraphs())
	slices.SortFunc(all, LongestFirst)
	return all
}

// LongestFirst orders work by its time, and then by its name.
func LongestFirst(a, b Work) int {
	return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Name, b.Name))
}

// launchedKernels returns those that ran outside graphs, with their durations.
func (t Totals) launchedKernels() []Work {
	histograms := t.durationsByKernel()
	measured := t.By("gpu_kernel_measured_seconds_total", "kernel")
	untimed := t.By("gpu_kernel_untimed_launches_total", "kernel")
	unbinned := t.By("gpu_kernel_unbinned_launches_total", "kernel")
	settled := t.isSettled()

	all := t.kernels(launched)
	for i := range all {
		w := &all[i]
		if seconds, known := measured[w.Name]; known {
			w.Estimated = differ(seconds, w.Seconds)
		}

		h := histograms[w.Name]
		w.Durations = h.counts
		w.Timed = max(0, w.Calls-untimed[w.Name])
		w.Unbinned = unbinned[w.Name]
		switch {
		case h.launches == 0:
			w.Unbinned = w.Timed
		case !settled && w.Unbinned == 0 && h.seconds > 0: // the histogram has no launch whose time is yet to come
			w.Timed = h.launches * w.Seconds / h.seconds
		}
	}
	return all
}

// isSettled reports whether each launch that was counted either has its time, or is known to have none.
func (t Totals) isSettled() bool {
	running, _ := t.Sum("gpu_workload_processes")
	return running == 0 && t.cumulative == nil
}

// durations is the sum of some histograms.
type durations struct {
	counts            histogram.Counts
	launches, seconds float64
}

func (t Totals) durationsByKernel() map[string]durations {
	byKernel := map[string]durations{}
	for _, s := range t.samples[DurationsFamily] {
		name := groupKey(s.now, "kernel")
		sum := byKernel[name]
		if sum.counts == nil {
			sum.counts = histogram.Counts{}
		}

		now := s.now.GetHistogram()
		before := s.before.GetHistogram()
		sum.counts.Add(now)
		sum.counts.Subtract(before)
		sum.launches += float64(now.GetSampleCount() - before.GetSampleCount())
		sum.seconds += now.GetSampleSum() - before.GetSampleSum()
		byKernel[name] = sum
	}
	return byKernel
}

// kernels returns those that ran.
func (t Totals) kernels(counters kernelCounters) []Work {
	var all []Work
	calls := t.By(counters.calls, "kernel")
	for name, seconds := range t.By(counters.seconds, "kernel") {
		if seconds > 0 || calls[name] > 0 {
			all = append(all, Work{Name: name + counters.suffix, Calls: calls[name], Timed: calls[name], Seconds: seconds})
		}
	}
	return all
}

// LaunchesWithoutSeries returns how many launches were counted, and are in no kernel's series.
func (t Totals) LaunchesWithoutSeries() float64 {
	all, _ := t.Sum("gpu_workload_kernel_launches_total")
	inSeries, _ := t.Sum(launched.calls)
	return max(0, all-inSeries)
}
