package main

const onlyServe = "Only `serve` counts waste"

var stateColours = map[string]string{
	"active": "green", "idle": "yellow", "unallocated": "blue", "unhealthy": "red", "unknown": "gray",
}

func fleetWaste() Row {
	return row("Waste",
		wasteByOwner().wide(24).high(7),
		graph("GPUs' time by state", share,
			query("{{state}}", sharesOf(rateBy("state", "gpu_usage_seconds_total"))),
		).stacked().withColours(stateColours).whenEmpty(onlyServe).wide(12),
		graph("Power by state", "watt",
			query("{{state}}", rateBy("state", "gpu_usage_joules_total")),
		).stacked().withColours(stateColours).whenEmpty(onlyServe).wide(12),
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
		hours("Idle GPU-hours", byOwner(idle)).sorted(HighestFirst),
		hours("Held GPU-hours", byOwner(held)),
		bar("Idle", ratio(byOwner(idle), byOwner(held))),
		value("Idle energy", "watth", byOwner(joules)+" / 3600"),
		// Only over the time of GPUs that measure tensor activity.
		bar("Tensor use", ratio(byOwner(tensor), byOwner(held+" and "+tensor))),
	).withNote(note).whenEmpty("No GPU is known to have had an owner")
}
