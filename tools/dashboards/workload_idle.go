package main

func workloadIdle() Row {
	const elapsed = "scalar(sum(rate(gpu_workload_elapsed_seconds_total{$}[$])))"
	step := meanBy("rank", "gpu_workload_inferred_step_seconds_total", "gpu_workload_inferred_steps_total")
	idleByRank := meanBy("rank", "gpu_workload_idle_seconds_total", "gpu_workload_elapsed_seconds_total")

	return row("Steps and idle time",
		graph("Step time", "s",
			query("rank {{rank}}", highest(step)),
		).withNote("Inferred from the rhythm of launches. A workload with no rhythm has none."),
		graph("Idle time by reason", "percentunit",
			query("{{reason}}", rateBy("reason", "gpu_workload_idle_seconds_total")+" / "+elapsed),
		).stacked().withNote("The host was elsewhere, was synchronising, or was launching and could not keep up."),
		graph("Idle time by line", "percentunit",
			query("{{reason}}: {{line}}", "topk(8, "+rateBy("reason, line", "gpu_line_idle_seconds_total")+") / "+elapsed),
		).stacked(),
		graph("Idle time by rank", "percentunit",
			query("rank {{rank}}", highest(idleByRank)),
			median(idleByRank),
		).withNote("A rank that waits in a collective is busy, so the one that is idle holds the others up."),
		graph("Synchronisations by line", "ops",
			query("{{line}}", "topk(8, "+rateBy("line", "gpu_line_synchronisations_total")+")"),
		),
		graph("Kernel time by line", "percentunit",
			query("{{line}}", "topk(12, "+rateBy("line", "gpu_line_kernel_seconds_total")+") / "+elapsed),
		).stacked().withNote("Of the heaviest pairs of a kernel and a line. /debug/pprof/gpu has whole stacks."),
	)
}
