package main

import "fmt"

const (
	noIdleTime = "Kernel timers have measured none"
	elapsed    = "scalar(sum(rate(gpu_workload_elapsed_seconds_total{$}[$])) > 0)"
)

func workloadTime() Row {
	step := meanBy("rank", "gpu_workload_inferred_step_seconds_total", "gpu_workload_inferred_steps_total")

	return row("Where the time goes",
		graph("Step time", "s",
			query("a step {{of_rank}}", withRank(highest(step))),
		).withNote("Inferred from the rhythm of launches.").whenEmpty("Its launches have no steady rhythm").wide(8),
		graph("Idle time by reason", share,
			query("{{reason}}", rateBy("reason", "gpu_workload_idle_seconds_total")+" / "+elapsed),
		).stacked().whenEmpty(noIdleTime).wide(8).
			withNote("The GPU had no work, and the host was elsewhere, was synchronising, or was launching too slowly."),
		timeByClass().wide(8),
		kernelTable().wide(24).high(11),
		idleTable().wide(24).high(6),
	)
}

func idleTable() Panel {
	const (
		inRange = "scalar(sum(increase(gpu_workload_elapsed_seconds_total{$}[$$])) > 0)"
		labels  = "line, reason"
	)

	return table("Where the host was while the GPU was idle, in this range",
		label("Line", "line"),
		bar("Of all time", fmt.Sprintf("(%s > 0) / %s", totalBy(labels, "gpu_line_idle_seconds_total"), inRange)).
			sorted(HighestFirst),
		label("Reason", "reason").wide(140),
		value("Synchronisations", "short", "round("+totalBy(labels, "gpu_line_synchronisations_total")+") > 0").wide(150),
	).whenEmpty(noIdleTime)
}

func workloadLines() Row {
	const (
		idle     = "gpu_line_idle_seconds_total"
		waits    = "gpu_line_synchronisations_total"
		inKernel = "gpu_line_kernel_seconds_total"
	)

	return collapsedRow("Lines over time",
		graph("Idle time by line", share,
			query("{{reason}}: {{line}}", rateBy("reason, line", idle)+" / "+elapsed+onlyTop(8, "reason, line", idle)),
		).stacked(),
		graph("Synchronisations by line", "ops",
			query("{{line}}", rateBy("line", waits)+onlyTop(8, "line", waits)),
		),
		graph("Shares of the GPU's work by line", share,
			query("{{line}}", sharesOf(rateBy("line", inKernel))+onlyTop(8, "line", inKernel)),
		).stacked().withNote("Of the heaviest pairs of a kernel and a line. /debug/pprof/gpu has whole stacks."),
	)
}
