package main

// The rows in this file are for programs that mark regions, log from kernels, or run with trace generators.

func workloadRegions() Row {
	regionWait := meanBy("region", "gpu_region_wait_seconds_total", "gpu_region_calls_total")
	kernelWait := meanBy("kernel", "gpu_kernel_wait_seconds_total", "gpu_kernel_launches_total")

	return collapsedRow("Regions",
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
	return collapsedRow("Device log",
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
		).signed().withNote(needsNative),
		graph("Counters, a second", "short",
			query("{{name}}", rateBy("name", "gpu_log_steps_total")),
		),
		graph("Gauges", "short",
			query("{{name}}", "avg by (name) (gpu_log_last_value{$})"),
		).signed(),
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

	return collapsedRow("Trace generators, from sampled blocks",
		graph("Efficiency", share,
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
