package totals

import (
	"cmp"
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
}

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
	all := t.kernels(measured)
	durations := t.histogramsBy("gpu_kernel_duration_seconds", "kernel")
	for i := range all {
		all[i].Durations = durations[all[i].Name]
	}

	all = append(all, t.kernels(qudaProfile)...)
	if len(all) == 0 {
		all = t.kernels(qudaTrace)
	}
	if len(all) == 0 {
		all = t.kernels(qudaAsync)
	}

	all = append(all, t.workInGraphs()...)
	slices.SortFunc(all, longestFirst)
	return all
}

func longestFirst(a, b Work) int {
	return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Name, b.Name))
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
