package main

import "strings"

const (
	howToSplit = "To split a graph that has no sample, run `gpu-exporter control --timers exact --for 5s`."
	noKernels  = "No kernel was timed in this range"
)

var classColours = map[string]string{
	"matrix_product": "green", "attention": "blue", "convolution": "dark-green", "normalisation": "purple",
	"elementwise": "yellow", "reduction": "super-light-blue", "copy": "orange", "communication": "red",
	"unknown": "gray", "unsplit": "silver",
}

// kernelTable has all the time that is not in copies: of kernels by themselves, of kernels in graphs, and of graphs
// that no sample has split. Shares are of the sum of those, so kernels that overlap do not take them past 100%.
func kernelTable() Panel {
	const (
		note = "Shares are of all kernels' time. Light timers estimate times. Only the heaviest kernels have lines. " +
			"A graph's time is split among its kernels by a sample of its launches. " + howToSplit
		lines = `sum by (kernel, line) (increase(gpu_line_kernel_seconds_total{$, kernel!="other", line!="unknown"}[$$]))`
	)
	direct := func(expr string) string { return withLabel(expr, "ran", "directly") }
	inGraphs := func(expr string) string { return withLabel(expr, "ran", "≈ in graphs") }
	unsplit := func(expr string) string {
		asKernel := "sum by (kernel) (" + relabel(expr, "kernel", "$1", "graph", "(.*)") + ")"
		return withLabel(asKernel, "ran", "as a graph")
	}

	unsplitSeconds := unsplit(totalBy("graph", "gpu_graph_unsplit_seconds_total"))
	seconds := either(
		direct(totalBy("kernel", "gpu_kernel_seconds_total")),
		inGraphs(totalBy("kernel", "gpu_graph_kernel_seconds_total")),
		unsplitSeconds,
	)
	// A graph that is split has launches too, but no row.
	onlyUnsplit := " and " + unsplitSeconds + " > 0"
	calls := either(
		direct(totalBy("kernel", "gpu_kernel_launches_total")),
		unsplit(totalBy("graph", "gpu_graph_launches_total"))+onlyUnsplit,
	)
	means := either(
		direct(meanDuration("kernel", totalBy)),
		unsplit(meanDuration("graph", totalBy))+onlyUnsplit,
	)
	hottestLines := "group by (kernel, ran, line) (" +
		"(" + seconds + " > 0) * on (kernel) group_left (line) topk by (kernel) (1, " + lines + "))"

	return table("Kernels, in this range",
		label("Kernel", "kernel"),
		bar("Share", sharesOf(seconds)).sorted(HighestFirst),
		value("Calls", "short", "round("+calls+") > 0").wide(90),
		value("Mean", "s", means).wide(90),
		label("Launched", "ran").wide(100),
		label("Hottest line", "line").wide(320),
		rowsOf(hottestLines),
	).withNote(note).whenEmpty(noKernels)
}

func either(exprs ...string) string { return "(" + strings.Join(exprs, " or ") + ")" }

func timeByClass() Panel {
	// The two counters have the same labels, so "or" would keep only one of them. Each gets a label of its own.
	from := func(source string) string {
		return withLabel(rateBy("class", "gpu_"+source+"_class_seconds_total"), "source", source)
	}

	return graph("Time by class", share,
		query("{{class}}", sharesOf("sum by (class) "+either(from("kernel"), from("graph")))),
	).stacked().withColours(classColours).whenEmpty(noKernels).
		withNote("Shares of all kernels' time, by what their names say that they do. " + howToSplit)
}

func workloadKernels() Row {
	onlyBusiest := onlyTop(8, "kernel", "gpu_kernel_seconds_total")

	// Each has the page's width, for its legend.
	return collapsedRow("Kernels over time",
		graph("Shares of the time outside graphs", share,
			query("{{kernel}}", sharesOf(rateBy("kernel", "gpu_kernel_seconds_total"))+onlyBusiest),
		).stacked().wide(24),
		graph("Mean duration", "s",
			query("{{kernel}}", meanDuration("kernel", rateBy)+onlyBusiest),
		).withExemplars().withNote("The dots lead to spans.").wide(24),
		graph("99th percentile", "s",
			query("{{kernel}}", quantileBy("kernel", 0.99, "gpu_kernel_duration_seconds")+onlyBusiest),
		).withExemplars().withNote(needsNative).wide(24),
		graph("Launches", "ops",
			query("{{kernel}}", rateBy("kernel", "gpu_kernel_launches_total")+onlyBusiest),
		).wide(24),
		graph("Theoretical occupancy", share,
			query("{{kernel}}", "avg by (kernel) (gpu_kernel_theoretical_occupancy_ratio{$})"+onlyBusiest),
		).wide(24),
	)
}

func workloadGraphs() Row {
	onlyBusiest := onlyTop(10, "graph", "gpu_graph_seconds_total")
	unsplit := " and on (graph) topk(5, " + totalBy("graph", "gpu_graph_unsplit_seconds_total") + " > 0)"

	return collapsedRow("CUDA graphs",
		graph("Shares of the time in graphs", share,
			query("{{graph}}", sharesOf(rateBy("graph", "gpu_graph_seconds_total"))+onlyBusiest),
		).stacked(),
		graph("Mean duration of a launch", "s",
			query("{{graph}}", meanDuration("graph", rateBy)+onlyBusiest),
		),
		graph("Launches of graphs", "ops",
			query("{{graph}}", rateBy("graph", "gpu_graph_launches_total")+onlyBusiest),
		),
		table("Nodes of unsplit graphs",
			label("Graph", "graph"),
			label("Kernel", "kernel"),
			value("Nodes", "none", "max by (graph, kernel) (gpu_graph_kernel_nodes{$})"+unsplit).sorted(HighestFirst),
		).withNote("Only a sample of a graph's nodes tells their times. "+howToSplit),
	)
}
