package main

func gpu() Dashboard {
	return Dashboard{
		Name:   "gpu",
		Title:  "One GPU",
		Filter: `instance="$instance", gpu="$gpu"`,
		Variables: []Variable{
			{Label: "instance", From: "gpu_device_up"},
			{Label: "gpu", From: `gpu_device_up{instance="$instance"}`},
		},
		Rows: []Row{gpuUse(), gpuUsers(), gpuPower(), gpuLinksAndErrors(), gpuHealth()},
	}
}

func gpuUse() Row {
	return row("Use",
		graph("Activity", "percentunit",
			query("any kernel", "gpu_device_utilization_ratio{$}"),
			query("multiprocessors {{uuid}}", "gpu_device_sm_active_ratio{$}"),
			query("occupancy {{uuid}}", "gpu_device_sm_occupancy_ratio{$}"),
			query("{{engine}}", "gpu_device_engine_utilization_ratio{$}"),
		),
		graph("Pipes", "percentunit",
			query("{{pipe}} {{uuid}}", "gpu_device_pipe_active_ratio{$}"),
			query("memory {{uuid}}", "gpu_device_dram_active_ratio{$}"),
		).withNote("Hopper and later."),
		graph("Memory", "bytes",
			query("used {{uuid}}", "gpu_device_memory_used_bytes{$}"),
			query("capacity {{uuid}}", "gpu_device_memory_capacity_bytes{$}"),
		),
	)
}

func gpuUsers() Row {
	const (
		allocations = `gpu_device_allocation_info{instance="$instance"} and on (uuid) gpu_device_info{$}`
		needsPIDs   = "Needs the host's PIDs."
	)

	return row("Who",
		graph("Allocated to", "none",
			query("{{namespace}} {{pod}}{{hpc_job}}", allocations),
		).stacked(),
		graph("Memory by workload", "bytes",
			query("{{workload}} {{pod}}", "gpu_device_process_memory_bytes{$}"),
		).stacked().withNote(needsPIDs),
		graph("Utilisation by workload", "percentunit",
			query("{{workload}} {{pod}}", "gpu_device_process_utilization_ratio{$}"),
		).stacked().withNote(needsPIDs),
	)
}

func gpuPower() Row {
	return row("Power and clocks",
		graph("Power", "watt",
			query("mean", "rate(gpu_device_energy_joules_total{$}[$])"),
			query("now", "gpu_device_power_watts{$}"),
			query("limit", "gpu_device_power_limit_watts{$}"),
		),
		graph("Temperature", "celsius",
			query("{{sensor}}", "gpu_device_temperature_celsius{$}"),
			query("{{action}}", "gpu_device_temperature_limit_celsius{$}"),
		),
		graph("Clocks", "hertz",
			query("{{clock}}", "gpu_device_clock_hertz{$}"),
		),
		graph("Share of time held back", "percentunit",
			query("{{reason}}", "rate(gpu_device_throttled_seconds_total{$}[$])"),
		),
	)
}

func gpuLinksAndErrors() Row {
	return row("Links and errors",
		graph("Traffic", "Bps",
			query("PCIe {{direction}}", "gpu_device_pcie_bytes_per_second{$} or gpu_device_pcie_sampled_bytes_per_second{$}"),
			query("NVLink {{direction}}", "rate(gpu_device_nvlink_bytes_total{$}[$])"),
		),
		graph("Link errors", "none",
			query("PCIe {{type}}", "increase(gpu_device_pcie_errors_total{$}[$])"),
			query("NVLink {{type}}", "increase(gpu_device_nvlink_errors_total{$}[$])"),
		),
		graph("Errors so far", "none",
			query("XIDs", "gpu_device_xid_errors_total{$}"),
			query("XID {{xid}}", "gpu_device_xid_code_errors_total{$}"),
			query("ECC {{type}}", "gpu_device_ecc_errors_total{$}"),
			query("rows remapped, {{type}}", "gpu_device_remapped_rows_total{$}"),
			query("down", "1 - gpu_device_up{$}"),
		),
	)
}

func gpuHealth() Row {
	return row("Health",
		graph("What it needs", "none",
			query("in all", "gpu_device_health{$}"),
			query("{{problem}} {{uuid}}", "gpu_device_health_problem{$}"),
		).withNote(remedies),
		graph("Links", "none",
			query("PCIe lanes", "gpu_device_pcie_link_lanes{$}"),
			query("PCIe lanes at most", "gpu_device_pcie_link_max_lanes{$}"),
			query("NVLinks {{state}}", "gpu_device_nvlink_links{$}"),
		),
	)
}
