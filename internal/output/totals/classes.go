package totals

import "maps"

// SecondsByClass returns the time of kernels and graphs by what they do. It is empty if only some of that time has
// classes, as when one of several summary files is from an earlier release.
func (t Totals) SecondsByClass() map[string]float64 {
	const ofKernels, ofGraphs = "gpu_kernel_class_seconds_total", "gpu_graph_class_seconds_total"
	sum := func(family string) float64 { return t.By(family)[""] }

	// The series of graphs expire, and those of their classes do not.
	inGraphs := sum(inGraphsFamily) + sum("gpu_graph_unsplit_seconds_total")
	lacksGraphs := sum(ofGraphs) < inGraphs && differ(sum(ofGraphs), inGraphs)
	if lacksGraphs || differ(sum(ofKernels), sum("gpu_workload_kernel_seconds_total")) {
		return nil
	}

	seconds := t.By(ofKernels, "class")
	for class, more := range t.By(ofGraphs, "class") {
		seconds[class] += more
	}
	maps.DeleteFunc(seconds, func(_ string, s float64) bool { return s <= 0 })
	return seconds
}
