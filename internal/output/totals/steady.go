package totals

import (
	"maps"
	"slices"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// A steady state means something once its steps have taken so many seconds, and it has this share of the device's time.
const (
	shortestSteadyState = 2
	leastSteadyShare    = 0.1
)

// warmUpFamilies has the name of the warm-up's part of each counter that has one.
var warmUpFamilies = func() map[string]string {
	names := map[string]string{}
	for id, columns := range catalog.WarmUpColumns {
		for _, column := range columns {
			counter := catalog.Tables[id].Columns[column].Name
			names[counter] = catalog.WarmUpName(counter)
		}
	}
	return names
}()

// WarmUp is what processes did from their first launches until their first rhythms began.
type WarmUp struct {
	Seconds float64 // of the longest

	Launches, DeviceSeconds float64 // of kernels and graphs
	Share                   float64 // of all their time
}

// WarmUp returns false if none is known, as in a scrape, or if the rest of the run is too short to be a steady state.
func (t Totals) WarmUp() (WarmUp, bool) {
	sum := func(families ...string) (sum float64) {
		for _, family := range families {
			for _, s := range t.samples[family] {
				sum += s.value()
			}
		}
		return sum
	}
	const kernels, graphs = "gpu_workload_kernel_seconds_total", "gpu_graph_seconds_total"

	w := WarmUp{
		Launches:      sum(warmUpFamilies["gpu_workload_kernel_launches_total"], warmUpFamilies["gpu_graph_launches_total"]),
		DeviceSeconds: sum(warmUpFamilies[kernels], warmUpFamilies[graphs]),
	}
	if all := sum(kernels, graphs); all > 0 {
		w.Share = w.DeviceSeconds / all
	}
	var longestSteps float64
	const steps = "gpu_workload_inferred_step_seconds_total"
	slowSteps := t.bySeries(warmUpFamilies[steps])
	for key, seconds := range t.bySeries(steps) {
		longestSteps = max(longestSteps, seconds-slowSteps[key])
	}
	for series := range t.Each("gpu_workload_inferred_warmup_seconds") {
		w.Seconds = max(w.Seconds, series.Value())
	}

	known := w.Launches > 0 || sum(warmUpFamilies["gpu_workload_elapsed_seconds_total"]) > 0
	return w, known && longestSteps >= shortestSteadyState && 1-w.Share >= leastSteadyShare
}

// Steady returns the totals less the warm-up: the launches and time of kernels and graphs, the elapsed and idle time,
// the synchronisations and the steps. All else stays whole. Where [Totals.WarmUp] gives false, it returns t and false.
func (t Totals) Steady() (Totals, bool) {
	if _, known := t.WarmUp(); !known {
		return t, false
	}
	return t.WithoutWarmUp(), true
}

// WithoutWarmUp is [Totals.Steady] for a part of a run whose sum has a steady state.
func (t Totals) WithoutWarmUp() Totals {
	steady := samplesByFamily{}
	maps.Copy(steady, t.samples)
	for counter, part := range warmUpFamilies {
		if len(t.samples[part]) == 0 {
			continue
		}
		inWarmUp := t.bySeries(part)
		steady[counter] = t.restate(counter, func(key string, whole float64) float64 { return less(whole, inWarmUp[key]) })
		delete(steady, part)
	}
	left := Totals{samples: steady}

	// Light timers may credit a kernel's last time long after its last launch.
	launches := left.bySeries(launched.calls)
	allLaunches := t.bySeries(launched.calls)
	steady[launched.seconds] = left.restate(launched.seconds, func(key string, seconds float64) float64 {
		if launches[key] == 0 && allLaunches[key] > 0 {
			return 0
		}
		return seconds
	})

	// Each kernel keeps the share of its time that was measured.
	const measured = "gpu_kernel_measured_seconds_total"
	seconds := left.bySeries(launched.seconds)
	allSeconds := t.bySeries(launched.seconds)
	steady[measured] = t.restate(measured, func(key string, whole float64) float64 {
		if allSeconds[key] == 0 {
			return whole
		}
		return whole * seconds[key] / allSeconds[key]
	})
	return left
}

// less returns a difference, without what rounding leaves of it.
func less(whole, part float64) float64 {
	const rounding = 1e-12
	if whole-part <= rounding*whole {
		return 0
	}
	return whole - part
}

// bySeries sums the series of a family that have the same labels, as those of merged totals may.
func (t Totals) bySeries(family string) map[string]float64 {
	sums := map[string]float64{}
	for _, s := range t.samples[family] {
		sums[seriesKey(s.now)] += s.value()
	}
	return sums
}

// restate returns one series of a counter for each set of labels, with a new value.
func (t Totals) restate(counter string, valueOf func(key string, sum float64) float64) []sample {
	sums := t.bySeries(counter)
	var restated []sample
	for _, s := range t.samples[counter] {
		key := seriesKey(s.now)
		if sum, isFirst := sums[key]; isFirst {
			delete(sums, key)
			series := &dto.Metric{Label: s.now.GetLabel(), Counter: &dto.Counter{Value: new(valueOf(key, sum))}}
			restated = append(restated, sample{now: series})
		}
	}
	return restated
}

// WarmUpKernel is a kernel's part in the warm-up.
type WarmUpKernel struct {
	Work
	OnlyThen bool // it has not run since
}

// WarmUpKernels returns those that ran only in the warm-up, and then the others, each with the longest first.
func (t Totals) WarmUpKernels() []WarmUpKernel {
	allCalls := t.By(launched.calls, "kernel")
	allSeconds := t.By(launched.seconds, "kernel")
	measured := t.By("gpu_kernel_measured_seconds_total", "kernel")
	inWarmUp := kernelCounters{calls: warmUpFamilies[launched.calls], seconds: warmUpFamilies[launched.seconds]}

	var onlyThen, others []WarmUpKernel
	for _, w := range t.kernels(inWarmUp) {
		w.Estimated = differ(measured[w.Name], allSeconds[w.Name])
		if w.Calls < allCalls[w.Name] {
			others = append(others, WarmUpKernel{Work: w})
			continue
		}
		w.Seconds = allSeconds[w.Name]
		onlyThen = append(onlyThen, WarmUpKernel{Work: w, OnlyThen: true})
	}

	longestFirst := func(a, b WarmUpKernel) int { return LongestFirst(a.Work, b.Work) }
	slices.SortFunc(onlyThen, longestFirst)
	slices.SortFunc(others, longestFirst)
	return append(onlyThen, others...)
}
