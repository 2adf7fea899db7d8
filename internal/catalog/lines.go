package catalog

var kernelLines = Table{
	Labels: []string{"kernel", "line"}, Overflow: 2, CapDivisor: 4,
	Columns: []Column{timer("gpu_line_kernel_seconds_total", "Time of a kernel's launches from one line.")},
}
