package catalog

var kernelLines = Table{
	Labels: []string{"kernel", "line"}, Overflow: 2, CapDivisor: 4,
	Columns: []Column{timer("gpu_line_kernel_seconds_total",
		"Time of a kernel, a direction of copies or an unsplit graph, by the line of the program that launched "+
			"or captured it. It is estimated under light timers, and inside graphs.")},
}
