package main

func health() Dashboard {
	const seen = "group by (namespace, pod, instance) (last_over_time(gpu_exporter_build_info[$$]))"
	exporters := Variable{
		Name:     "instance",
		Title:    "exporter",
		Query:    "query_result(" + withExporter(seen) + ")",
		Regex:    `/exporter="(?<text>[^"]+)".*instance="(?<value>[^"]+)"/`,
		Multiple: true,
	}

	return Dashboard{
		Name:      "health",
		Title:     "gpu-exporter's health",
		Filter:    `instance=~"$instance"`,
		Variables: []Variable{exporters},
		Rows:      []Row{healthInput(), healthCost(), healthOutput()},
	}
}

// withExporter adds the label "exporter": a sidecar's namespace and pod, and any other's instance.
func withExporter(expr string) string {
	joined := "label_join(" + withPlace(expr) + `, "exporter", "/", "namespace", "place")`
	return relabel(joined, "exporter", "$1", "exporter", "/(.*)")
}

func healthInput() Row {
	return row("Input",
		graph("Records read", "ops",
			query("{{kind}}", rateBy("kind", "gpu_exporter_records_total")),
		).wide(8),
		graph("Input lost", "none",
			query("{{reason}}", increaseBy("reason", "gpu_exporter_records_dropped_total")+" > 0"),
			query("whole files: {{reason}}", increaseBy("reason", "gpu_exporter_files_dropped_total")+" > 0"),
			query("unclean exits", "sum(increase(gpu_exporter_unclean_exits_total{$}[$])) > 0"),
		).whenEmpty("Nothing was lost").wide(8),
		graph("Processes by the state of their timers", "none",
			query("{{timers}}", "sum by (timers) (gpu_workload_processes{$})"),
		).stacked().wide(8),
		table("Exporters that cannot be scraped",
			label("Exporter", "exporter").sorted(LowestFirst),
			rowsOf("max by (exporter) ("+withExporter(`up{$, job=~".*gpu-exporter.*"} == 0`)+")"),
		).whenEmpty("None").wide(12).high(5),
		table("Pods with a GPU and no sidecar that is scraped",
			label("Namespace", "namespace").sorted(LowestFirst),
			label("Pod", "pod"),
			rowsOf(`max by (namespace, pod) (gpu_device_allocation_info{$, pod!=""}) `+
				`unless on (namespace, pod) up{container="gpu-exporter"} == 1`),
		).withNote("They have not opted in, have the label gpu-exporter/skipped, or cannot be reached.").
			whenEmpty("None").wide(12).high(5),
	)
}

func healthOutput() Row {
	return collapsedRow("Output and devices",
		graph("Sent", "ops",
			query("{{signal}}", rateBy("signal", "gpu_exporter_exported_total")),
		),
		graph("Left out", "ops",
			query("{{signal}}: {{reason}}", rateBy("signal, reason", "gpu_exporter_export_skipped_total")),
		).withNote("Metrics still count these records."),
		graph("Shed to stay within the memory limit", "none",
			query("{{use}}", increaseBy("use", "gpu_exporter_memory_shed_total")),
		).withNote("Totals stay right. Raise the container's memory limit to keep the detail."),
		graph("Device faults", "none",
			query("readings: {{reason}}", increaseBy("reason", "gpu_device_readings_dropped_total")),
			query("nodes without a driver", "sum(1 - gpu_exporter_driver_up{$})"),
			query("GPU nodes without the kernel's log",
				"sum(1 - gpu_exporter_kernel_log_up{$} and gpu_exporter_driver_up{$} == 1)"),
			query("attribution failing", "sum(1 - gpu_exporter_attribution_up{$})"),
			query("allocations not matched", "sum(gpu_exporter_attribution_unmatched{$})"),
		),
	)
}

func healthCost() Row {
	return row("Cost",
		graph("CPU cores, top 10", "short",
			query("{{exporter}}", topExporters("rate(process_cpu_seconds_total{$}[$])")),
		),
		graph("Memory, top 10", "bytes",
			query("{{exporter}}", topExporters("process_resident_memory_bytes{$}")),
		).withNote("This includes the rings, which the workload pays for."),
		graph("Memory by use, in the exporter that holds most", "bytes",
			query("{{use}}", "max by (use) (gpu_exporter_memory_held_bytes{$})"),
		),
		graph("Samples in a scrape, top 10", "none",
			query("{{exporter}}", topExporters("scrape_samples_scraped{$}")),
		),
	)
}

// topExporters narrows a metric that any target has to the ten gpu-exporters where it is highest.
func topExporters(expr string) string {
	return withExporter("topk(10, " + expr + " and on (job, instance) gpu_exporter_build_info{$})")
}
