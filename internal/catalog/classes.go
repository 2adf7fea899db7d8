package catalog

// UnsplitClass is the class of a graph's time that no sample has split among its kernels.
const UnsplitClass = "unsplit"

var kernelClasses = Table{
	Labels: []string{"class"}, Lasting: true,
	Columns: []Column{timer("gpu_kernel_class_seconds_total",
		"Time of kernels, by what their names say that they do. It adds up to gpu_workload_kernel_seconds_total.")},
}

var graphClasses = Table{
	Labels: []string{"class"}, Lasting: true, Restated: true,
	Columns: []Column{timer("gpu_graph_class_seconds_total",
		"Time of graphs that are timed whole, by the classes of their kernels. It is estimated from their sampled nodes, "+
			"and the rest has the class unsplit.")},
}
