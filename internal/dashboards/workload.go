package dashboards

import "fmt"

func rateBy(labels, family string) string {
	return fmt.Sprintf("sum by (%s) (rate(%s{$}[$]))", labels, family)
}

func quantile(q float64, label, family string) string {
	return fmt.Sprintf("histogram_quantile(%g, %s)", q, rateBy(label, family))
}

func mean(label, seconds, calls string) string {
	return rateBy(label, seconds) + " / (" + rateBy(label, calls) + " > 0)"
}

func workload() Board {
	const (
		busy    = `scalar(sum(rate(gpu_workload_busy_seconds_total{$, kind!="copy"}[$])))`
		graphs  = "sum(rate(gpu_graph_unsplit_seconds_total{$}[$]))"
		sampled = "gpu_graph_kernel_sampled_seconds_total{$}[10m]"
	)
	kernels := rateBy("kernel", "gpu_kernel_seconds_total")
	hottest := " and topk(10, " + kernels + ")"
	return Board{
		Name: "workload", Title: "One GPU workload", Filter: `workload="$workload", namespace=~"$namespace", pod=~"$pod"`,
		Variables: []Variable{
			{"namespace", "gpu_log_errors_total", true}, {"workload", `gpu_log_errors_total{namespace=~"$namespace"}`, false},
			{"pod", `gpu_log_errors_total{namespace=~"$namespace", workload="$workload"}`, true},
		},
		Rows: []Row{
			{"Kernels", []Panel{
				graph("Top kernels, as shares of busy time", "percentunit",
					"topk(12, "+kernels+") / "+busy, "{{kernel}}",
					fmt.Sprintf("topk(12, sum by (kernel) (rate(%s))) / scalar(sum(rate(%[1]s)) > 0) * scalar(%s) / %s > 0", sampled, graphs, busy), "≈ {{kernel}} (in graphs, estimated)",
					fmt.Sprintf("%s / %s unless sum(rate(%s)) > 0", graphs, busy, sampled), "CUDA graphs",
				).stacked().note("Kernels that overlap can add up to more than 100%. The split of the time in graphs is estimated from a sample of their launches."),
				graph("Busy time", "percentunit", rateBy("kind", "gpu_workload_busy_seconds_total"), "{{kind}}").
					note("Summed over processes. Under time-slicing this is elapsed time, and not a share of the GPU."),
				graph("Mean duration", "s", mean("kernel", "gpu_kernel_seconds_total", "gpu_kernel_launches_total")+hottest, "{{kernel}}").linked().note("The dots lead to spans."),
				graph("99th percentile", "s", quantile(0.99, "kernel", "gpu_kernel_duration_seconds")+hottest, "{{kernel}}").linked().note(NeedsNative),
				graph("Launches", "ops", rateBy("kernel", "gpu_kernel_launches_total")+hottest, "{{kernel}}", "topk(5, "+rateBy("graph", "gpu_graph_launches_total")+")", "{{graph}}"),
				graph("Theoretical occupancy", "percentunit", "avg by (kernel) (gpu_kernel_theoretical_occupancy_ratio{$})"+hottest, "{{kernel}}"),
			}},
			{"Ranks, memory and copies", []Panel{
				graph("Compute by rank", "percentunit", `sum by (rank) (rate(gpu_workload_busy_seconds_total{$, kind="compute"}[$]))`, "rank {{rank}}").note("A straggler is highest here."),
				graph("Communication by rank", "percentunit", `sum by (rank) (rate(gpu_workload_busy_seconds_total{$, kind="communication"}[$]))`, "rank {{rank}}").
					note("This includes waiting, so a straggler is lowest here."),
				graph("Memory", "bytes", "sum by (kind) (gpu_workload_allocated_bytes{$})", "{{kind}}", "sum by (kind) (gpu_workload_allocated_peak_bytes{$})", "{{kind}} peak"),
				graph("Copies", "Bps", rateBy("direction", "gpu_memcpy_bytes_total"), "{{direction}}"),
			}},
			{"Regions", []Panel{
				graph("Mean time", "s", mean("region", "gpu_region_host_seconds_total", "gpu_region_calls_total"), "{{region}} on the host",
					mean("region", "gpu_region_device_seconds_total", "gpu_region_calls_total"), "{{region}} on the device"),
				graph("Waiting in OpenCL queues", "s", mean("region", "gpu_region_wait_seconds_total", "gpu_region_calls_total")+" or "+
					mean("kernel", "gpu_kernel_wait_seconds_total", "gpu_kernel_launches_total"), "{{region}}{{kernel}}"),
				graph("Energy", "joule", "sum by (region, domain) (gpu_region_energy_joules_total{$})", "{{region}}: {{domain}}").note("Of the whole board or processor. Do not add up nested regions."),
			}},
			{"Device log", []Panel{
				graph("Lines", "ops", rateBy("level, site", "gpu_log_records_total"), "{{level}} {{site}}"),
				graph("Errors and NaNs so far", "none", "sum(gpu_log_errors_total{$})", "errors", "sum by (name) (gpu_log_nonfinite_total{$})", "{{name}} not finite"),
				graph("Values", "sci", quantile(0.5, "name", "gpu_log_value"), "{{name}} median", quantile(0.99, "name", "gpu_log_value"), "{{name}} p99").note(NeedsNative),
				graph("Counters, a second", "short", rateBy("name", "gpu_log_steps_total"), "{{name}}"),
				graph("Gauges", "short", "avg by (name) (gpu_log_last_value{$})", "{{name}}"),
				graph("Sections inside kernels", "s", mean("name", "gpu_log_timer_seconds_total", "gpu_log_timer_calls_total"), "{{name}}"),
			}},
			{"Trace generators, from sampled blocks", []Panel{
				graph("Efficiency", "percentunit", `avg by (kernel, measure) (gpu_trace_sampled_last{$, site="", measure=~"efficiency|activity_factor|divergence"})`, "{{kernel}}: {{measure}}"),
				graph("Bank conflicts in a request", "short", `sum by (kernel) (gpu_trace_sampled_total{$, site="", measure="bank_conflicts"})`+
					` / sum by (kernel) (gpu_trace_sampled_total{$, site="", measure="shared_requests"})`, "{{kernel}}"),
				graph("Findings so far", "none", `sum by (kernel, measure) (gpu_trace_sampled_total{$, site="", measure=~".*_races|out_of_range|misaligned|no_verdict|.*_bound"}) > 0`, "{{kernel}}: {{measure}}"),
			}},
		},
	}
}
