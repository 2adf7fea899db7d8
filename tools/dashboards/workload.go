package main

import "fmt"

func workload() Dashboard {
	// Every workload has a series of gpu_log_errors_total, whether or not it logs.
	return Dashboard{
		Name:   "workload",
		Title:  "One GPU workload",
		Filter: `workload="$workload", namespace=~"$namespace", pod=~"$pod"`,
		Variables: []Variable{
			{Label: "namespace", From: "gpu_log_errors_total", Multiple: true},
			{Label: "workload", From: `gpu_log_errors_total{namespace=~"$namespace"}`},
			{Label: "pod", From: `gpu_log_errors_total{namespace=~"$namespace", workload="$workload"}`, Multiple: true},
		},
		Rows: []Row{workloadKernels(), workloadRanks(), workloadRegions(), workloadLog(), workloadAnalyses()},
	}
}

func workloadKernels() Row {
	onlyBusiest := " and topk(10, " + rateBy("kernel", "gpu_kernel_seconds_total") + ")"

	return row("Kernels",
		topKernels(),
		graph("Busy time", "percentunit",
			query("{{kind}}", rateBy("kind", "gpu_workload_busy_seconds_total")),
		).withNote("Summed over processes. Under time-slicing this is elapsed time, and not a share of the GPU."),
		graph("Mean duration", "s",
			query("{{kernel}}", meanBy("kernel", "gpu_kernel_seconds_total", "gpu_kernel_launches_total")+onlyBusiest),
		).withExemplars().withNote("The dots lead to spans."),
		graph("99th percentile", "s",
			query("{{kernel}}", quantileBy("kernel", 0.99, "gpu_kernel_duration_seconds")+onlyBusiest),
		).withExemplars().withNote(needsNative),
		graph("Launches", "ops",
			query("{{kernel}}", rateBy("kernel", "gpu_kernel_launches_total")+onlyBusiest),
			query("{{graph}}", "topk(5, "+rateBy("graph", "gpu_graph_launches_total")+")"),
		),
		graph("Theoretical occupancy", "percentunit",
			query("{{kernel}}", "avg by (kernel) (gpu_kernel_theoretical_occupancy_ratio{$})"+onlyBusiest),
		),
	)
}

// topKernels splits the time in graphs among their kernels, by their shares of the sampled graph
// nodes. Where no node was sampled, it shows that time as one series.
func topKernels() Panel {
	const (
		busy         = `scalar(sum(rate(gpu_workload_busy_seconds_total{$, kind!="copy"}[$])))`
		inGraphs     = "sum(rate(gpu_graph_unsplit_seconds_total{$}[$]))"
		sampledNodes = "rate(gpu_graph_kernel_sampled_seconds_total{$}[10m])" // a long range, since samples are rare
		note         = "Kernels that overlap can add up to more than 100%. " +
			"The split of the time in graphs is estimated from a sample of their launches."
	)
	measured := fmt.Sprintf("topk(12, %s) / %s", rateBy("kernel", "gpu_kernel_seconds_total"), busy)
	shareOfSamples := fmt.Sprintf("topk(12, sum by (kernel) (%s)) / scalar(sum(%s) > 0)", sampledNodes, sampledNodes)
	estimated := fmt.Sprintf("%s * scalar(%s) / %s > 0", shareOfSamples, inGraphs, busy)
	unsplit := fmt.Sprintf("%s / %s unless sum(%s) > 0", inGraphs, busy, sampledNodes)

	return graph("Top kernels, as shares of busy time", "percentunit",
		query("{{kernel}}", measured),
		query("≈ {{kernel}} (in graphs, estimated)", estimated),
		query("CUDA graphs", unsplit),
	).stacked().withNote(note)
}

func workloadRanks() Row {
	return row("Ranks, memory and copies",
		graph("Compute by rank", "percentunit",
			query("rank {{rank}}", `sum by (rank) (rate(gpu_workload_busy_seconds_total{$, kind="compute"}[$]))`),
		).withNote("A straggler is highest here."),
		graph("Communication by rank", "percentunit",
			query("rank {{rank}}", `sum by (rank) (rate(gpu_workload_busy_seconds_total{$, kind="communication"}[$]))`),
		).withNote("This includes waiting, so a straggler is lowest here."),
		graph("Memory", "bytes",
			query("{{kind}}", "sum by (kind) (gpu_workload_allocated_bytes{$})"),
			query("{{kind}} peak", "sum by (kind) (gpu_workload_allocated_peak_bytes{$})"),
		),
		graph("Copies", "Bps",
			query("{{direction}}", rateBy("direction", "gpu_memcpy_bytes_total")),
		),
	)
}

func workloadRegions() Row {
	regionWait := meanBy("region", "gpu_region_wait_seconds_total", "gpu_region_calls_total")
	kernelWait := meanBy("kernel", "gpu_kernel_wait_seconds_total", "gpu_kernel_launches_total")

	return row("Regions",
		graph("Mean time", "s",
			query("{{region}} on the host", meanBy("region", "gpu_region_host_seconds_total", "gpu_region_calls_total")),
			query("{{region}} on the device", meanBy("region", "gpu_region_device_seconds_total", "gpu_region_calls_total")),
		),
		graph("Waiting in OpenCL queues", "s",
			query("{{region}}{{kernel}}", regionWait+" or "+kernelWait),
		),
		graph("Energy", "joule",
			query("{{region}}: {{domain}}", "sum by (region, domain) (gpu_region_energy_joules_total{$})"),
		).withNote("Of the whole board or processor. Do not add up nested regions."),
	)
}

func workloadLog() Row {
	return row("Device log",
		graph("Lines", "ops",
			query("{{level}} {{site}}", rateBy("level, site", "gpu_log_records_total")),
		),
		graph("Errors and NaNs so far", "none",
			query("errors", "sum(gpu_log_errors_total{$})"),
			query("{{name}} not finite", "sum by (name) (gpu_log_nonfinite_total{$})"),
		),
		graph("Values", "sci",
			query("{{name}} median", quantileBy("name", 0.5, "gpu_log_value")),
			query("{{name}} p99", quantileBy("name", 0.99, "gpu_log_value")),
		).withNote(needsNative),
		graph("Counters, a second", "short",
			query("{{name}}", rateBy("name", "gpu_log_steps_total")),
		),
		graph("Gauges", "short",
			query("{{name}}", "avg by (name) (gpu_log_last_value{$})"),
		),
		graph("Sections inside kernels", "s",
			query("{{name}}", meanBy("name", "gpu_log_timer_seconds_total", "gpu_log_timer_calls_total")),
		),
	)
}

// workloadAnalyses shows the results for whole launches, which have no site.
func workloadAnalyses() Row {
	const (
		ratios    = `gpu_trace_sampled_last{$, site="", measure=~"efficiency|activity_factor|divergence"}`
		conflicts = `gpu_trace_sampled_total{$, site="", measure="bank_conflicts"}`
		requests  = `gpu_trace_sampled_total{$, site="", measure="shared_requests"}`
		findings  = `gpu_trace_sampled_total{$, site="", measure=~".*_races|out_of_range|misaligned|no_verdict|.*_bound"}`
	)

	return row("Trace generators, from sampled blocks",
		graph("Efficiency", "percentunit",
			query("{{kernel}}: {{measure}}", "avg by (kernel, measure) ("+ratios+")"),
		),
		graph("Bank conflicts in a request", "short",
			query("{{kernel}}", "sum by (kernel) ("+conflicts+") / sum by (kernel) ("+requests+")"),
		),
		graph("Findings so far", "none",
			query("{{kernel}}: {{measure}}", "sum by (kernel, measure) ("+findings+") > 0"),
		),
	)
}
