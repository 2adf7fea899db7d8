package main

const onlyServe = "Only `serve` counts waste"

func fleetWaste() Row {
	return row("Waste",
		wasteByOwner().wide(24),
		graph("GPUs by state", "none",
			query("{{state}}", rateBy("state", "gpu_usage_seconds_total")),
		).stacked().whenEmpty(onlyServe).wide(12),
		graph("Power by state", "watt",
			query("{{state}}", rateBy("state", "gpu_usage_joules_total")),
		).stacked().whenEmpty(onlyServe).wide(12),
	)
}

func wasteByOwner() Panel {
	const (
		idle   = `increase(gpu_usage_seconds_total{$, state="idle"}[$$])`
		held   = `increase(gpu_usage_seconds_total{$, state=~"idle|active"}[$$])`
		joules = `increase(gpu_usage_joules_total{$, state="idle"}[$$])`
		tensor = `increase(gpu_usage_clocked_tensor_seconds_total{$, state=~"idle|active"}[$$])`
		note   = "Idle GPUs were held and did no work. Tensor use is tensor activity times the clock's share of its " +
			"maximum, on Hopper and later. It is not MFU. In Kubernetes, workloads have names with node.podMetadata."
	)
	byOwner := func(expr string) string { return "sum by (namespace, workload, hpc_job) (" + expr + ")" }

	return table("Waste by owner, in this range",
		label("Namespace", "namespace"),
		label("Workload", "workload").linked(toWorkload),
		label("Job", "hpc_job"),
		value("Idle GPU-hours", "short", byOwner(idle)+" / 3600").sorted(HighestFirst).wide(140),
		value("Held GPU-hours", "short", byOwner(held)+" / 3600 > 0").wide(140),
		bar("Idle", ratio(byOwner(idle), byOwner(held))),
		value("Idle energy", "watth", byOwner(joules)+" / 3600"),
		// Only over the time of GPUs that measure tensor activity.
		bar("Tensor use", ratio(byOwner(tensor), byOwner(held+" and "+tensor))),
	).withNote(note).whenEmpty("No GPU is known to have had an owner")
}
