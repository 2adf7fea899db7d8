package dashboards

func fleet() Board {
	const busy = "(max by (uuid) (gpu_device_utilization_ratio{$}) or max by (uuid) (gpu_device_graphics_active_ratio{$}))"
	return Board{
		Name: "fleet", Title: "GPU fleet", Filter: `instance=~"$instance"`, Variables: []Variable{{"instance", "gpu_device_up", true}},
		Rows: []Row{
			{"Now", []Panel{
				figure("GPUs", "none", "count(gpu_device_up{$})"),
				figure("Down", "none", "sum(1 - gpu_device_up{$})"),
				figure("Allocated", "none", "count(count by (uuid) (gpu_device_allocation_info{$}))").note("GPUs and MIG instances that a pod or job holds."),
				figure("Busy", "percentunit", "avg("+busy+")"),
				figure("Power", "watt", "sum(gpu_device_power_watts{$})"),
				figure("XIDs in this range", "none", "round(sum(increase(gpu_device_xid_errors_total{$}[$__range])))"),
			}},
			{"Use", []Panel{
				graph("Activity", "percentunit", "avg("+busy+")", "any kernel", "avg(gpu_device_sm_active_ratio{$})", "multiprocessors",
					`avg(gpu_device_pipe_active_ratio{$, pipe="tensor"})`, "tensor cores", "avg(gpu_device_dram_active_ratio{$})", "memory").note("All but the first need Hopper or later."),
				graph("Memory", "bytes", "sum(gpu_device_memory_used_bytes{$})", "used", "sum(gpu_device_memory_capacity_bytes{$})", "capacity"),
				graph("Least busy allocations", "percentunit",
					"bottomk(10, avg by (namespace, pod, hpc_job) (gpu_device_allocation_info{$} * on (uuid) group_left () "+busy+"))", "{{namespace}} {{pod}}{{hpc_job}}"),
			}},
			{"Health", []Panel{
				graph("Hottest", "celsius", `topk(10, gpu_device_temperature_celsius{$, sensor="gpu"})`, "{{instance}} GPU {{gpu}}"),
				graph("GPUs held back", "none", "sum by (reason) (gpu_device_throttled{$})", "{{reason}}"),
				graph("Errors", "none", "sum(increase(gpu_device_xid_errors_total{$}[$]))", "XID", "sum by (type) (increase(gpu_device_ecc_errors_total{$}[$]))", "ECC {{type}}",
					"sum(gpu_device_remap_pending{$})", "remaps pending", "sum(gpu_device_remap_failed{$})", "remaps failed"),
			}},
		},
	}
}

func gpu() Board {
	return Board{
		Name: "gpu", Title: "One GPU", Filter: `instance="$instance", gpu="$gpu"`,
		Variables: []Variable{{"instance", "gpu_device_up", false}, {"gpu", `gpu_device_up{instance="$instance"}`, false}},
		Rows: []Row{
			{"Use", []Panel{
				graph("Activity", "percentunit", "gpu_device_utilization_ratio{$}", "any kernel", "gpu_device_sm_active_ratio{$}", "multiprocessors {{uuid}}",
					"gpu_device_sm_occupancy_ratio{$}", "occupancy {{uuid}}", "gpu_device_engine_utilization_ratio{$}", "{{engine}}"),
				graph("Pipes", "percentunit", "gpu_device_pipe_active_ratio{$}", "{{pipe}} {{uuid}}", "gpu_device_dram_active_ratio{$}", "memory {{uuid}}").note("Hopper and later."),
				graph("Memory", "bytes", "gpu_device_memory_used_bytes{$}", "used {{uuid}}", "gpu_device_memory_capacity_bytes{$}", "capacity {{uuid}}"),
			}},
			{"Who", []Panel{
				graph("Allocated to", "none", `gpu_device_allocation_info{instance="$instance"} and on (uuid) gpu_device_info{$}`, "{{namespace}} {{pod}}{{hpc_job}}").stacked(),
				graph("Memory by workload", "bytes", "gpu_device_process_memory_bytes{$}", "{{workload}} {{pod}}").stacked().note("Needs the host's PIDs."),
				graph("Utilisation by workload", "percentunit", "gpu_device_process_utilization_ratio{$}", "{{workload}} {{pod}}").stacked().note("Needs the host's PIDs."),
			}},
			{"Power and clocks", []Panel{
				graph("Power", "watt", "rate(gpu_device_energy_joules_total{$}[$])", "mean", "gpu_device_power_watts{$}", "now", "gpu_device_power_limit_watts{$}", "limit"),
				graph("Temperature", "celsius", "gpu_device_temperature_celsius{$}", "{{sensor}}", "gpu_device_temperature_limit_celsius{$}", "{{action}}"),
				graph("Clocks", "hertz", "gpu_device_clock_hertz{$}", "{{clock}}"),
				graph("Share of time held back", "percentunit", "rate(gpu_device_throttled_seconds_total{$}[$])", "{{reason}}"),
			}},
			{"Links and errors", []Panel{
				graph("Traffic", "Bps", "gpu_device_pcie_bytes_per_second{$} or gpu_device_pcie_sampled_bytes_per_second{$}", "PCIe {{direction}}",
					"rate(gpu_device_nvlink_bytes_total{$}[$])", "NVLink {{direction}}"),
				graph("Link errors", "none", "increase(gpu_device_pcie_errors_total{$}[$])", "PCIe {{type}}", "increase(gpu_device_nvlink_errors_total{$}[$])", "NVLink {{type}}"),
				graph("Errors so far", "none", "gpu_device_xid_errors_total{$}", "XIDs", "gpu_device_xid_code_errors_total{$}", "XID {{xid}}",
					"gpu_device_ecc_errors_total{$}", "ECC {{type}}", "gpu_device_remapped_rows_total{$}", "rows remapped, {{type}}", "1 - gpu_device_up{$}", "down"),
			}},
		},
	}
}

func health() Board {
	const own = " and on (job, instance) gpu_exporter_build_info{$}"
	return Board{
		Name: "health", Title: "gpu-exporter's health", Filter: `instance=~"$instance"`, Variables: []Variable{{"instance", "gpu_exporter_build_info", true}},
		Rows: []Row{
			{"Input", []Panel{
				graph("Records read", "ops", "sum by (kind) (rate(gpu_exporter_records_total{$}[$]))", "{{kind}}"),
				graph("Input lost", "none", "sum by (reason) (increase(gpu_exporter_records_dropped_total{$}[$]))", "{{reason}}",
					"sum by (reason) (increase(gpu_exporter_files_dropped_total{$}[$]))", "whole files: {{reason}}", "sum(increase(gpu_exporter_unclean_exits_total{$}[$]))", "unclean exits"),
				graph("Processes by the state of their timers", "none", "sum by (timers) (gpu_workload_processes{$})", "{{timers}}").stacked(),
			}},
			{"Output and devices", []Panel{
				graph("Sent", "ops", "sum by (signal) (rate(gpu_exporter_exported_total{$}[$]))", "{{signal}}"),
				graph("Left out", "ops", "sum by (signal, reason) (rate(gpu_exporter_export_skipped_total{$}[$]))", "{{signal}}: {{reason}}").note("Metrics still count these records."),
				graph("Device faults", "none", "sum by (reason) (increase(gpu_device_readings_dropped_total{$}[$]))", "readings: {{reason}}", "sum(1 - gpu_exporter_driver_up{$})", "nodes without a driver",
					"sum(1 - gpu_exporter_attribution_up{$})", "attribution failing", "sum(gpu_exporter_attribution_unmatched{$})", "allocations not matched"),
			}},
			{"Cost", []Panel{
				graph("CPU, top 10", "percentunit", "topk(10, rate(process_cpu_seconds_total{$}[$])"+own+")", "{{instance}}"),
				graph("Memory, top 10", "bytes", "topk(10, process_resident_memory_bytes{$}"+own+")", "{{instance}}").note("This includes the rings, which the workload pays for."),
				graph("Samples in a scrape, top 10", "none", "topk(10, scrape_samples_scraped{$}"+own+")", "{{instance}}"),
			}},
		},
	}
}
