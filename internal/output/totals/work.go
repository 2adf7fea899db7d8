package totals

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/prom/histogram"
)

// EstimateMark starts the name of work whose time is an estimate.
const EstimateMark = "≈ "

// Work is a kernel's, or a graph's, part in the totals.
type Work struct {
	Name      string
	Calls     float64 // 0 if not known
	Seconds   float64
	Estimated bool             // from the sampled nodes of graphs; Name then starts with EstimateMark
	Durations histogram.Counts // of single launches; empty if not known
	Unbinned  float64          // the timed calls that Durations lacks
}

// Add adds the same kernel's work in another process.
func (w *Work) Add(other Work) {
	w.Calls += other.Calls
	w.Seconds += other.Seconds
	w.Unbinned += other.Unbinned
	if w.Durations == nil {
		w.Durations = histogram.Counts{}
	}
	for bucket, count := range other.Durations {
		w.Durations[bucket] += count
	}
}

// P99 returns the 99th percentile of the calls' durations. It is NaN unless all of them are known, since the slow
// calls may be the very ones that are not.
func (w Work) P99() float64 {
	if w.Unbinned > 0 {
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

var measured = kernelCounters{calls: "gpu_kernel_launches_total", seconds: "gpu_kernel_seconds_total"}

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

// Work returns all of the device's work but copies, the longest first. Time in graphs is split
// among their kernels where some of their launches were sampled.
func (t Totals) Work() []Work {
	all := t.measuredKernels()
	all = append(all, t.kernels(qudaProfile)...)
	if len(all) == 0 {
		all = t.kernels(qudaTrace)
	}
	if len(all) == 0 {
		all = t.kernels(qudaAsync)
	}

	all = append(all, t.workInGraphs()...)
	slices.SortFunc(all, LongestFirst)
	return all
}

// LongestFirst orders work by its time, and then by its name.
func LongestFirst(a, b Work) int {
	return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Name, b.Name))
}

// measuredKernels returns those that ran, with their durations.
func (t Totals) measuredKernels() []Work {
	durations := map[string]histogram.Counts{}
	binned := map[string]float64{}
	for _, s := range t.samples[DurationsFamily] {
		name := groupKey(s.now, "kernel")
		if durations[name] == nil {
			durations[name] = histogram.Counts{}
		}
		now := s.now.GetHistogram()
		before := s.before.GetHistogram()
		durations[name].Add(now)
		durations[name].Subtract(before)
		binned[name] += float64(now.GetSampleCount() - before.GetSampleCount())
	}

	untimed, _ := t.Sum("gpu_exporter_untimed_launches_total") // of all kernels: it has no label for them
	all := t.kernels(measured)
	for i := range all {
		w := &all[i]
		w.Durations = durations[w.Name]
		w.Unbinned = w.Calls
		if binned[w.Name] > 0 {
			w.Unbinned = max(0, w.Calls-binned[w.Name]-untimed)
		}
	}
	return all
}

// kernels returns those that ran.
func (t Totals) kernels(counters kernelCounters) []Work {
	var all []Work
	calls := t.By(counters.calls, "kernel")
	for name, seconds := range t.By(counters.seconds, "kernel") {
		if seconds > 0 || calls[name] > 0 {
			all = append(all, Work{Name: name + counters.suffix, Calls: calls[name], Seconds: seconds})
		}
	}
	return all
}

// LaunchesWithoutSeries returns how many launches were read, and are in no kernel's series. It is 0 where there are
// graphs, whose sampled nodes are read too, in numbers that are not known.
func (t Totals) LaunchesWithoutSeries() float64 {
	if _, inGraphs := t.Sum("gpu_graph_unsplit_seconds_total"); inGraphs {
		return 0
	}
	inSeries, _ := t.Sum(measured.calls)
	return max(0, t.By("gpu_exporter_records_total", "kind")["kernel"]-inSeries)
}

// workInGraphs accounts for the graphs that were timed as a whole. Each kernel gets the share of
// that time that it has among the sampled graph nodes.
func (t Totals) workInGraphs() []Work {
	const sampledNodes = "gpu_graph_kernel_sampled_seconds_total"

	inGraphs, _ := t.Sum("gpu_graph_unsplit_seconds_total")
	anyTimeInGraphs := inGraphs > 0
	if !anyTimeInGraphs {
		return nil
	}

	// Samples are rare, so the shares come from all of them, even for a recent period.
	samples := t.Cumulative()
	allSampled, _ := samples.Sum(sampledNodes)
	if allSampled == 0 {
		launches, _ := t.Sum("gpu_graph_launches_total")
		return []Work{{Name: "CUDA graphs", Calls: launches, Seconds: inGraphs}}
	}

	var all []Work
	for name, sampled := range samples.By(sampledNodes, "kernel") {
		if sampled > 0 {
			all = append(all, Work{Name: EstimateMark + name, Seconds: inGraphs * sampled / allSampled, Estimated: true})
		}
	}
	return all
}
