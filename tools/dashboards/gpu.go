package main

func gpu() Dashboard {
	return Dashboard{
		Name:   "gpu",
		Title:  "One GPU",
		Filter: `instance="$instance", gpu="$gpu"`,
		Variables: []Variable{
			{Name: "instance", Title: "node", Query: labelValues("gpu_device_up", "instance")},
			{Name: "gpu", Query: labelValues(`gpu_device_up{instance="$instance"}`, "gpu")},
			// The GPU's own, and those of its MIG instances.
			{Name: "uuid", Query: labelValues(`gpu_device_info{$, uuid!="unknown"}`, "uuid"), Multiple: true, Hidden: true},
		},
		Rows: []Row{gpuIdentity(), gpuUse(), gpuPower(), gpuSharing(), gpuLinksAndErrors()},
	}
}

func gpuIdentity() Row {
	const (
		info = "max by (model, driver, pci_bus_id, uuid, mig_profile) (gpu_device_info{$})"
		busy = `sum by (workload, namespace, pod, instance) (increase(gpu_workload_busy_seconds_total{uuid=~"$uuid"}[$$]))`
		held = `max by (namespace, pod, hpc_job) (gpu_device_allocation_info{instance="$instance", uuid=~"$uuid"})`
	)

	return row("What it is, and who uses it",
		table("Device",
			label("Model", "model").sorted(LowestFirst),
			label("Driver", "driver").wide(110),
			label("Bus", "pci_bus_id").wide(150),
			label("UUID", "uuid").wide(350),
			label("MIG profile", "mig_profile").wide(120),
			rowsOf(info),
		).wide(16).high(4),
		table("Problems",
			label("Problem", "problem"),
			label("Instance", "slice"),
			remedyColumn("max by (problem, slice) ("+withSlice("gpu_device_health_problem{$}")+")").sorted(HighestFirst),
		).whenEmpty("It reports no problem").wide(8).high(4),
		table("Workloads that ran on it, in this range",
			label("Workload", "workload").linked(toPod),
			label("Namespace", "namespace"),
			label("Pod or exporter", "place"),
			label("pod", "pod").hidden(),
			label("instance", "instance").hidden(),
			value("Busy for", "s", withPlace(busy)).sorted(HighestFirst),
		).whenEmpty("None that had kernel timers").wide(16).high(5),
		table("Allocated to",
			label("Namespace", "namespace"),
			label("Pod", "pod"),
			label("Job", "hpc_job"),
			rowsOf(held),
		).whenEmpty("No scheduler names a holder").wide(8).high(5),
	)
}

func gpuUse() Row {
	return row("Use",
		graph("Activity", share,
			query("any kernel", "gpu_device_utilization_ratio{$}"),
			query("multiprocessors {{slice}}", withSlice("gpu_device_sm_active_ratio{$}")),
			query("occupancy {{slice}}", withSlice("gpu_device_sm_occupancy_ratio{$}")),
			query("{{engine}} engine", "gpu_device_engine_utilization_ratio{$}"),
		),
		graph("Pipes", share,
			query("{{pipe}} {{slice}}", withSlice("gpu_device_pipe_active_ratio{$}")),
			query("memory bandwidth {{slice}}", withSlice("gpu_device_dram_active_ratio{$}")),
		).whenEmpty(needsHopper),
		graph("Memory", "bytes",
			query("used {{slice}}", withSlice("gpu_device_memory_used_bytes{$}")),
			query("capacity {{slice}}", withSlice("gpu_device_memory_capacity_bytes{$}")),
		),
	)
}

func gpuSharing() Row {
	const (
		owner     = "{{namespace}} {{workload}} {{pod}} {{hpc_job}}"
		needsPIDs = "No process is seen. That needs the host's PIDs"
	)

	return collapsedRow("Sharing",
		graph("Allocations", "none",
			query("{{namespace}} {{pod}} {{hpc_job}}", `gpu_device_allocation_info{instance="$instance", uuid=~"$uuid"}`),
		).stacked(),
		graph("Memory by workload", "bytes",
			query(owner, "gpu_device_process_memory_bytes{$}"),
		).stacked().whenEmpty(needsPIDs),
		graph("Utilisation by workload", share,
			query(owner, "gpu_device_process_utilization_ratio{$}"),
		).whenEmpty(needsPIDs),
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
			query("limit: {{action}}", "gpu_device_temperature_limit_celsius{$}"),
		),
		graph("Clocks", "hertz",
			query("{{clock}}", "gpu_device_clock_hertz{$}"),
		),
		graph("Share of time held back", share,
			query("{{reason}}", "rate(gpu_device_throttled_seconds_total{$}[$])"),
		),
	)
}

func gpuLinksAndErrors() Row {
	return collapsedRow("Links and errors",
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
		graph("Links", "none",
			query("PCIe lanes", "gpu_device_pcie_link_lanes{$}"),
			query("PCIe lanes at most", "gpu_device_pcie_link_max_lanes{$}"),
			query("NVLinks {{state}}", "gpu_device_nvlink_links{$}"),
		),
		graph("What it has needed", "none",
			query("in all", "gpu_device_health{$}"),
			query("{{problem}} {{slice}}", withSlice("gpu_device_health_problem{$}")),
		).withNote("10: a look. 20: its job restarted. 30: a reset. 40: a reboot. 50: replacing.").wide(24),
	)
}
