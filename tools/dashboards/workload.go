package main

import "fmt"

// Two jobs can have one name, and no label tells them apart. So the dashboard shows the workload in one exporter, which
// in Kubernetes is one pod. The panels that compare it with its namesakes keep each exporter's series apart.
const (
	namesakes = `workload="$workload", namespace="$namespace"`
	onePod    = namesakes + `, pod="$pod"`
)

func workload() Dashboard {
	// Every workload has a series of gpu_log_errors_total, whether or not it logs.
	return Dashboard{
		Name:   "workload",
		Title:  "One GPU workload",
		Filter: onePod + `, instance="$instance"`,
		Variables: []Variable{
			{Name: "workload", Query: labelValues("gpu_log_errors_total", "workload")},
			{Name: "namespace", Query: labelValues(`gpu_log_errors_total{workload="$workload"}`, "namespace")},
			runningFirst("pod", "", "gpu_log_errors_total{"+namesakes+"}"),
			runningFirst("instance", "exporter", "gpu_log_errors_total{"+onePod+"}"),
			workloadNode(),
		},
		Rows: []Row{
			workloadTime(), workloadRanks(), workloadGPUs(),
			workloadKernels(), workloadLines(), workloadGraphs(), workloadMemory(),
			workloadStragglers(), workloadCollectives(), workloadIncidents(), workloadCoverage(),
			workloadRegions(), workloadLog(), workloadAnalyses(),
		},
	}
}

// runningFirst offers the values that a label had in the time range, so that the default is one that it still has.
func runningFirst(name, title, selector string) Variable {
	const format = "query_result(group by (%[1]s) (%[2]s) or group by (%[1]s) (last_over_time(%[2]s[$$])))"
	return Variable{
		Name:     name,
		Title:    title,
		Query:    fmt.Sprintf(format, name, selector),
		Regex:    valueOf(name),
		Unsorted: true,
	}
}

// valueOf picks a label's value from a line of query_result.
func valueOf(name string) string { return "/" + name + `="([^"]+)"/` }

func workloadMemory() Row {
	return collapsedRow("Memory and copies",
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

func workloadCoverage() Row {
	// In a short range, samples can run ahead of their counts.
	covered := func(part, whole string) string { return "clamp_max(" + meanBy("kind", part, whole) + ", 1)" }

	return collapsedRow("Coverage of the timers",
		graph("Launches that were timed", share,
			query("{{kind}}", covered("gpu_coverage_timed_launches_total", "gpu_coverage_launches_total")),
		).withNote("Light timers count every launch, and time a sample. Exact timers time them all."),
		graph("Time that was measured", share,
			query("{{kind}}", covered("gpu_coverage_measured_seconds_total", "gpu_coverage_seconds_total")),
		).withNote("The rest is estimated from the sample, in all panels of times."),
		graph("Processes by their timers", "none",
			query("{{mode}}", "sum by (mode) (gpu_workload_timed_processes{$})"),
			query("{{timers}}", `sum by (timers) (gpu_workload_processes{$, timers!="capturing"}) > 0`),
		).stacked(),
	)
}
