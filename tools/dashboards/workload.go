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
		Rows: []Row{
			workloadIdle(), workloadClasses(), workloadKernels(), workloadGraphs(), workloadCoverage(),
			workloadIncidents(), workloadRanks(), workloadCollectives(),
			workloadMemory(), workloadRegions(), workloadLog(), workloadAnalyses(),
		},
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
			query("{{kernel}}", meanDuration("kernel")+onlyBusiest),
		).withExemplars().withNote("The dots lead to spans."),
		graph("99th percentile", "s",
			query("{{kernel}}", quantileBy("kernel", 0.99, "gpu_kernel_duration_seconds")+onlyBusiest),
		).withExemplars().withNote(needsNative),
		graph("Launches", "ops",
			query("{{kernel}}", rateBy("kernel", "gpu_kernel_launches_total")+onlyBusiest),
		),
		graph("Theoretical occupancy", "percentunit",
			query("{{kernel}}", "avg by (kernel) (gpu_kernel_theoretical_occupancy_ratio{$})"+onlyBusiest),
		),
	)
}

// topKernels has all the time that is not in copies: of kernels by themselves, of kernels in graphs, and of graphs
// that no sample has split.
func topKernels() Panel {
	const (
		busy = `scalar(sum(rate(gpu_workload_busy_seconds_total{$, kind!="copy"}[$])))`
		note = "Kernels that overlap can add up to more than 100%. " +
			"A graph's time is split among its kernels by a sample of its own launches. " + howToSplit
	)
	share := func(label, counter string) string {
		return fmt.Sprintf("topk(12, %s > 0) / %s", rateBy(label, counter), busy)
	}

	return graph("Top kernels, as shares of busy time", "percentunit",
		query("{{kernel}}", share("kernel", "gpu_kernel_seconds_total")),
		query("≈ {{kernel}} (in graphs)", share("kernel", "gpu_graph_kernel_seconds_total")),
		query("{{graph}}, unsplit", share("graph", "gpu_graph_unsplit_seconds_total")),
	).stacked().withNote(note)
}

const howToSplit = "To split a graph that has none, run `gpu-exporter control --timers exact --for 5s`."

func workloadGraphs() Row {
	onlyBusiest := " and topk(10, " + rateBy("graph", "gpu_graph_seconds_total") + ")"
	unsplit := " and on (graph) topk(5, " + rateBy("graph", "gpu_graph_unsplit_seconds_total") + " > 0)"

	return row("CUDA graphs",
		graph("Time in graphs", "percentunit",
			query("{{graph}}", rateBy("graph", "gpu_graph_seconds_total")+onlyBusiest),
		).stacked(),
		graph("Mean duration of a launch", "s",
			query("{{graph}}", meanDuration("graph")+onlyBusiest),
		),
		graph("Launches of graphs", "ops",
			query("{{graph}}", rateBy("graph", "gpu_graph_launches_total")+onlyBusiest),
		),
		graph("Nodes of unsplit graphs", "none",
			query("{{graph}}: {{kernel}}", "max by (graph, kernel) (gpu_graph_kernel_nodes{$})"+unsplit),
		).withNote("Only a sample of a graph's nodes tells their times. "+howToSplit),
	)
}

func workloadCoverage() Row {
	// In a short range, samples can run ahead of their counts.
	share := func(part, whole string) string { return "clamp_max(" + meanBy("kind", part, whole) + ", 1)" }

	return row("Coverage of the timers",
		graph("Launches that were timed", "percentunit",
			query("{{kind}}", share("gpu_coverage_timed_launches_total", "gpu_coverage_launches_total")),
		).withNote("Light timers count every launch, and time a sample. Exact timers time them all."),
		graph("Time that was measured", "percentunit",
			query("{{kind}}", share("gpu_coverage_measured_seconds_total", "gpu_coverage_seconds_total")),
		).withNote("The rest is estimated from the sample, in all panels of times."),
		graph("Processes by their timers", "none",
			query("{{mode}}", "sum by (mode) (gpu_workload_timed_processes{$})"),
			query("{{timers}}", `sum by (timers) (gpu_workload_processes{$, timers!="capturing"}) > 0`),
		).stacked(),
	)
}

func workloadMemory() Row {
	return row("Memory and copies",
		graph("Memory", "bytes",
			query("{{kind}}", "sum by (kind) (gpu_workload_allocated_bytes{$})"),
			query("{{kind}} peak", "sum by (kind) (gpu_workload_allocated_peak_bytes{$})"),
		),
		graph("Copies", "Bps",
			query("{{direction}}", rateBy("direction", "gpu_memcpy_bytes_total")),
			query("{{direction}}, of which pageable", rateBy("direction", "gpu_memcpy_pageable_bytes_total")),
		),
		graph("Number of copies", "ops",
			query("{{direction}}", rateBy("direction", "gpu_memcpy_operations_total")),
		),
		graph("Mean size of a copy", "bytes",
			query("{{direction}}", meanBy("direction", "gpu_memcpy_bytes_total", "gpu_memcpy_operations_total")),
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
