package main

// deviceBusy is each device's utilisation. A MIG instance has none, but has the second reading.
const deviceBusy = "(max by (uuid) (gpu_device_utilization_ratio{$})" +
	" or max by (uuid) (gpu_device_graphics_active_ratio{$}))"

func fleet() Dashboard {
	return Dashboard{
		Name:      "fleet",
		Title:     "GPU fleet",
		Filter:    `instance=~"$instance"`,
		Variables: []Variable{{Label: "instance", From: "gpu_device_up", Multiple: true}},
		Rows:      []Row{fleetNow(), fleetUse(), fleetHealth()},
	}
}

func fleetNow() Row {
	return row("Now",
		figure("GPUs", "none", "count(gpu_device_up{$})"),
		figure("Down", "none", "sum(1 - gpu_device_up{$})"),
		figure("Allocated", "none", "count(count by (uuid) (gpu_device_allocation_info{$}))").
			withNote("GPUs and MIG instances that a pod or job holds."),
		figure("Busy", "percentunit", "avg("+deviceBusy+")"),
		figure("Power", "watt", "sum(gpu_device_power_watts{$})"),
		figure("XIDs in this range", "none", "round(sum(increase(gpu_device_xid_errors_total{$}[$__range])))"),
	)
}

func fleetUse() Row {
	const allocationBusy = "gpu_device_allocation_info{$} * on (uuid) group_left () " + deviceBusy

	return row("Use",
		graph("Activity", "percentunit",
			query("any kernel", "avg("+deviceBusy+")"),
			query("multiprocessors", "avg(gpu_device_sm_active_ratio{$})"),
			query("tensor cores", `avg(gpu_device_pipe_active_ratio{$, pipe="tensor"})`),
			query("memory", "avg(gpu_device_dram_active_ratio{$})"),
		).withNote("All but the first need Hopper or later."),
		graph("Memory", "bytes",
			query("used", "sum(gpu_device_memory_used_bytes{$})"),
			query("capacity", "sum(gpu_device_memory_capacity_bytes{$})"),
		),
		graph("Least busy allocations", "percentunit",
			query("{{namespace}} {{pod}}{{hpc_job}}", "bottomk(10, avg by (namespace, pod, hpc_job) ("+allocationBusy+"))"),
		),
	)
}

func fleetHealth() Row {
	return row("Health",
		graph("Hottest", "celsius",
			query("{{instance}} GPU {{gpu}}", `topk(10, gpu_device_temperature_celsius{$, sensor="gpu"})`),
		),
		graph("GPUs held back", "none",
			query("{{reason}}", "sum by (reason) (gpu_device_throttled{$})"),
		),
		graph("Errors", "none",
			query("XID", "sum(increase(gpu_device_xid_errors_total{$}[$]))"),
			query("ECC {{type}}", increaseBy("type", "gpu_device_ecc_errors_total")),
			query("remaps pending", "sum(gpu_device_remap_pending{$})"),
			query("remaps failed", "sum(gpu_device_remap_failed{$})"),
		),
	)
}
