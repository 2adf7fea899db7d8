package main

// deviceBusy is each device's utilisation. A MIG instance has none, but has the second reading.
const deviceBusy = "(max by (uuid) (gpu_device_utilization_ratio{$})" +
	" or max by (uuid) (gpu_device_graphics_active_ratio{$}))"

const remedies = "10: have it looked at. 20: restart the job. 30: reset the GPU. 40: reboot. 50: replace the GPU."

func fleet() Dashboard {
	return Dashboard{
		Name:      "fleet",
		Title:     "GPU fleet",
		Filter:    `instance=~"$instance"`,
		Variables: []Variable{{Label: "instance", From: "gpu_device_up", Multiple: true}},
		Rows:      []Row{fleetNow(), fleetUse(), fleetWaste(), fleetHealth()},
	}
}

func fleetNow() Row {
	return row("Now",
		figure("GPUs", "none", "count(gpu_device_up{$})"),
		figure("Out of service", "none", "sum(gpu_device_health{$} >= bool 30)").
			withNote("GPUs that are down or missing, or that need a reset or more."),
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

func fleetWaste() Row {
	const (
		byOwner = "sum by (namespace, workload, hpc_job) "
		legend  = "{{namespace}} {{workload}} {{hpc_job}}"
		idle    = `rate(gpu_usage_seconds_total{$, state="idle"}[$])`
		tensor  = `rate(gpu_usage_clocked_tensor_seconds_total{$, state=~"idle|active"}[$])`
		// Only the time of GPUs that measure tensor activity.
		measured = "rate(gpu_usage_seconds_total{$}[$]) and " + tensor
	)

	return row("Waste",
		graph("GPUs by state", "none",
			query("{{state}}", rateBy("state", "gpu_usage_seconds_total")),
		).stacked(),
		graph("Power by state", "watt",
			query("{{state}}", rateBy("state", "gpu_usage_joules_total")),
		).stacked(),
		graph("Idle GPUs by owner", "none",
			query(legend, "topk(10, "+byOwner+"("+idle+") > 0)"),
		).withNote("GPUs that an owner held and left unused."),
		graph("Tensor activity times clock share", "percentunit",
			query(legend, "bottomk(10, "+byOwner+"("+tensor+") / ("+byOwner+"("+measured+") > 0))"),
		).withNote("The ten lowest owners, over all the time that they held. It is not MFU. Hopper and later."),
	)
}

func fleetHealth() Row {
	return row("Health",
		graph("GPUs with a problem", "none",
			query("{{instance}} GPU {{gpu}}: {{problem}}", "topk(20, gpu_device_health_problem{$})"),
		).withNote(remedies),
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
