package main

// A workload's series name its devices by UUID. The readings of those come from the node's exporter.
const (
	onNode = `instance="$node"`
	used   = `gpu_workload_busy_seconds_total{$, uuid!="unknown"}`
	noGPU  = "No exporter reads its GPUs"
)

// workloadNode finds that exporter once, so that each panel reads one node's GPUs, and not the fleet's.
func workloadNode() Variable {
	const devices = "last_over_time(gpu_device_info[$$]) and on (uuid) last_over_time(" + used + "[$$])"
	return Variable{
		Name:   "node",
		Query:  "query_result(group by (instance) (" + devices + "))",
		Regex:  valueOf("instance"),
		Hidden: true,
	}
}

// ofDevices narrows a reading to the workload's GPUs or MIG instances.
func ofDevices(reading string) string {
	return withSlice(reading + " and on (uuid) " + used)
}

// ofBoards narrows a reading that a MIG instance has only through its GPU.
func ofBoards(reading string) string {
	return reading + " and on (gpu) (gpu_device_info{" + onNode + "} and on (uuid) " + used + ")"
}

func workloadGPUs() Row {
	const (
		gpu         = "GPU {{gpu}} {{slice}}"
		utilisation = "gpu_device_utilization_ratio{" + onNode + "}"
		graphics    = "gpu_device_graphics_active_ratio{" + onNode + "}"
		note        = "Of the whole GPU or MIG instance, with any other work on it."
	)
	devices := "group by (instance, gpu, model, mig_profile) (last_over_time(gpu_device_info{" + onNode + "}[$$])" +
		" and on (uuid) last_over_time(" + used + "[$$]))"

	return row("Its GPUs",
		table("GPUs",
			nodeColumn(),
			gpuColumn().sorted(LowestFirst),
			label("Model", "model"),
			label("MIG profile", "mig_profile"),
			rowsOf(devices),
		).whenEmpty(noGPU),
		graph("Utilisation", share,
			query(gpu, ofDevices("("+utilisation+" or "+graphics+")")),
		).withNote("The time in which any kernel ran. "+note).whenEmpty(noGPU),
		graph("Multiprocessors and tensor cores", share,
			query(gpu+" SMs", ofDevices("gpu_device_sm_active_ratio{"+onNode+"}")),
			query(gpu+" tensor", ofDevices("gpu_device_pipe_active_ratio{"+onNode+`, pipe="tensor"}`)),
		).withNote(note).whenEmpty(needsHopper),
		graph("Memory in use", "bytes",
			query(gpu, ofDevices("gpu_device_memory_used_bytes{"+onNode+"}")),
			query("capacity", "max("+ofDevices("gpu_device_memory_capacity_bytes{"+onNode+"}")+")"),
		).withNote(note).whenEmpty(noGPU),
		graph("Power", "watt",
			query("GPU {{gpu}}", ofBoards("gpu_device_power_watts{"+onNode+"}")),
			query("limit", "max("+ofBoards("gpu_device_power_limit_watts{"+onNode+"}")+")"),
		).whenEmpty(noGPU),
		graph("Clocks held back", share,
			query("{{reason}}", "max by (reason) ("+ofBoards("avg_over_time(gpu_device_throttled{"+onNode+"}[$])")+")"),
		).withNote("The share of readings in which a reason held, on the GPU where that is highest.").whenEmpty(noGPU),
	)
}
