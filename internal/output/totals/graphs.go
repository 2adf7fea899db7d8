package totals

import (
	"fmt"
	"maps"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

const (
	inGraphsFamily = "gpu_graph_kernel_seconds_total"
	inGraphsSuffix = " (in graphs)"
)

// kernelsInGraphs returns the kernels' parts of the graphs that were timed whole.
func (t Totals) kernelsInGraphs() []Work {
	var all []Work
	for name, seconds := range t.By(inGraphsFamily, "kernel") {
		if seconds > 0 {
			all = append(all, Work{Name: name + inGraphsSuffix, Seconds: seconds, Source: InGraphs, Estimated: true})
		}
	}
	return all
}

// graphKey tells a graph from those with its number in other workloads.
type graphKey struct{ workload, graph string }

func graphOf(s sample) graphKey {
	return graphKey{workload: groupKey(s.now, "workload"), graph: groupKey(s.now, "graph")}
}

func (t Totals) byGraph(family string) map[graphKey]float64 {
	sums := map[graphKey]float64{}
	for _, s := range t.samples[family] {
		sums[graphOf(s)] += s.value()
	}
	return sums
}

func (t Totals) unsplitSeconds() map[graphKey]float64 {
	unsplit := t.byGraph("gpu_graph_unsplit_seconds_total")
	maps.DeleteFunc(unsplit, func(_ graphKey, seconds float64) bool { return seconds <= 0 })
	return unsplit
}

func hasSeveralWorkloads(graphs map[graphKey]float64) bool {
	workloads := map[string]bool{}
	for key := range graphs {
		workloads[key.workload] = true
	}
	return len(workloads) > 1
}

// unsplitGraphs returns the time of graphs that no kernel has a part of.
func (t Totals) unsplitGraphs() []Work {
	unsplit := t.unsplitSeconds()
	withWorkload := hasSeveralWorkloads(unsplit)
	whole := t.byGraph("gpu_graph_seconds_total")
	launches := t.byGraph("gpu_graph_launches_total")
	untimed := t.byGraph("gpu_graph_untimed_launches_total")
	nodes := t.nodesByGraph()
	estimated := t.Coverage(gpulog.Graph).IsEstimated()

	var all []Work
	for key, seconds := range unsplit {
		w := Work{
			Name:      key.name(withWorkload),
			Seconds:   seconds,
			Source:    UnsplitGraph,
			Estimated: estimated,
			Kernels:   listKernels(nodes[key]),
		}
		if !differ(seconds, whole[key]) { // otherwise some of its launches are in the kernels' rows
			w.Calls = launches[key]
			w.Timed = launches[key] - untimed[key]
		}
		all = append(all, w)
	}
	return all
}

func (k graphKey) name(withWorkload bool) string {
	name := k.graph
	if name == gpulog.Other || name == "" {
		name = "other graphs"
	}
	if withWorkload {
		name += " of " + k.workload
	}
	return name + ", unsplit"
}

// nodesByGraph returns the nodes that each graph has of each kernel. Ranks have the same, so those are not added up.
func (t Totals) nodesByGraph() map[graphKey]map[string]float64 {
	nodes := map[graphKey]map[string]float64{}
	for _, s := range t.samples["gpu_graph_kernel_nodes"] {
		key := graphOf(s)
		if nodes[key] == nil {
			nodes[key] = map[string]float64{}
		}
		nodes[key][groupKey(s.now, "kernel")] = metric.Value(s.now)
	}
	return nodes
}

// listKernels returns text such as "40 × gemm, 2 × add, 7 more", with the most nodes first.
func listKernels(nodes map[string]float64) string {
	var items []string
	for _, kernel := range KeysByLargest(nodes) {
		if kernel != gpulog.Other {
			items = append(items, fmt.Sprintf("%.0f × %s", nodes[kernel], kernel))
		}
	}
	if rest := nodes[gpulog.Other]; rest > 0 && len(items) > 0 {
		items = append(items, fmt.Sprintf("%.0f more", rest))
	}
	return strings.Join(items, ", ")
}
