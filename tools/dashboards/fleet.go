package main

import "fmt"

const needsHopper = "No reading. It needs Hopper or later"

func fleet() Dashboard {
	return Dashboard{
		Name:   "fleet",
		Title:  "GPU fleet",
		Filter: `instance=~"$instance"`,
		Variables: []Variable{
			{Name: "instance", Title: "node", Query: labelValues("gpu_device_up", "instance"), Multiple: true},
		},
		Rows: []Row{fleetNow(), fleetWaste(), fleetUse(), fleetHistory()},
	}
}

// busyBy is each GPU's utilisation. A GPU under MIG has none, and gets the mean of its instances' activity.
func busyBy(labels string) string {
	const format = "avg by (%s) (gpu_device_utilization_ratio{$}) or avg by (%s) (gpu_device_graphics_active_ratio{$})"
	return fmt.Sprintf(format, labels, labels)
}

func nodeColumn() Column { return label("Node", "instance").linked(toGPU) }
func gpuColumn() Column  { return label("GPU", "gpu").linked(toGPU).wide(80) }

func remedyColumn(expr string) Column {
	return Column{Title: "Needs", Expr: expr, Pixels: 140, Remedy: true}
}

func fleetNow() Row {
	const xids = "round(sum by (instance, gpu, xid) (increase(gpu_device_xid_code_errors_total{$}[$$]))) > 0"

	return row("Now",
		figure("GPUs", "none", "count(gpu_device_up{$})").wide(3),
		figure("Held", "none", "count(count by (uuid) (gpu_device_allocation_info{$} or gpu_device_process_memory_bytes{$}))").
			withNote("GPUs and MIG instances that a pod, a job or a process holds.").whenEmpty("None known").wide(3),
		figure("Busy", share, "avg("+busyBy("instance, gpu")+")").wide(3),
		figure("Power", "watt", "sum(gpu_device_power_watts{$})").wide(3),
		figure("Down", "none", "sum(1 - gpu_device_up{$})").
			withNote("GPUs that are missing, or do not answer.").withAlarm("red").wide(4),
		figure("Out of service", "none", "sum(gpu_device_health{$} >= bool 30)").
			withNote("GPUs that are down, or that need a reset or more.").withAlarm("red").wide(4),
		figure("XIDs in this range", "none", "round(sum(increase(gpu_device_xid_errors_total{$}[$$])))").
			withAlarm("orange").wide(4),

		table("Unhealthy GPUs",
			nodeColumn(),
			gpuColumn(),
			label("Problem", "problem"),
			remedyColumn("max by (instance, gpu, problem) (gpu_device_health_problem{$})").sorted(HighestFirst),
		).whenEmpty("No GPU reports a problem").wide(12).high(6),
		table("XIDs in this range, by GPU",
			nodeColumn(),
			gpuColumn(),
			label("XID", "xid").wide(80),
			value("Times", "none", xids).sorted(HighestFirst),
		).withNote("A program's own faults, such as XID 13 and 31, leave its GPU healthy.").
			whenEmpty("No GPU has reported an XID").wide(12).high(6),
	)
}

func fleetUse() Row {
	const gpu = "instance, gpu"
	// Under MIG the instances have the memory, and else the GPU.
	memory := func(reading string) string {
		return fmt.Sprintf("sum by (%s) (gpu_device_memory_%s_bytes{$})", gpu, reading)
	}

	return row("Use",
		table("All GPUs",
			nodeColumn(),
			gpuColumn(),
			label("Model", "model"),
			rowsOf(`max by (instance, gpu, model) (gpu_device_info{$, parent_uuid=""})`),
			bar("Busy", busyBy(gpu)).sorted(LowestFirst),
			bar("Memory", ratio(memory("used"), memory("capacity"))),
			value("Power", "watt", "max by (instance, gpu) (gpu_device_power_watts{$})"),
			value("Temperature", "celsius", `max by (instance, gpu) (gpu_device_temperature_celsius{$, sensor="gpu"})`),
			remedyColumn("max by (instance, gpu) (gpu_device_health{$})"),
		).wide(24).high(9),
		graph("Activity", share,
			query("any kernel", "avg("+busyBy(gpu)+")"),
			query("multiprocessors", "avg(gpu_device_sm_active_ratio{$})"),
			query("tensor cores", `avg(gpu_device_pipe_active_ratio{$, pipe="tensor"})`),
			query("memory bandwidth", "avg(gpu_device_dram_active_ratio{$})"),
		).withNote("Means over all GPUs. All but the first need Hopper or later.").wide(12),
		graph("Memory", "bytes",
			query("used", "sum(gpu_device_memory_used_bytes{$})"),
			query("capacity", "sum(gpu_device_memory_capacity_bytes{$})"),
		).wide(12),
	)
}

func fleetHistory() Row {
	return collapsedRow("Health over time",
		graph("GPUs with a problem", "none",
			query("{{problem}}", "count by (problem) (gpu_device_health_problem{$})"),
		).whenEmpty("No GPU has reported a problem"),
		graph("Temperature", "celsius",
			query("hottest", `max(gpu_device_temperature_celsius{$, sensor="gpu"})`),
			query("mean", `avg(gpu_device_temperature_celsius{$, sensor="gpu"})`),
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
