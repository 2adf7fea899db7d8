package main

import "fmt"

const noIdleTime = "Kernel timers have measured none"

var reasonColours = map[string]string{"elsewhere": "orange", "synchronising": "purple", "launching": "blue"}

// idleShares divides a counter of idle time by the elapsed time, from rateBy or totalBy. Prometheus extrapolates each
// series by itself, which could take the shares of a wholly idle job past 100%.
func idleShares(labels, counter string, by func(labels, counter string) string) string {
	idle := by(labels, counter)
	elapsed := by("", "gpu_workload_elapsed_seconds_total")
	return fmt.Sprintf("%s / scalar(clamp_min(%s, scalar(sum(%s))) > 0)", idle, elapsed, idle)
}

func workloadTime() Row {
	step := meanBy("rank", "gpu_workload_inferred_step_seconds_total", "gpu_workload_inferred_steps_total")

	return row("Where the time goes",
		graph("Step time", "s",
			query("a step {{of_rank}}", withRank(highest(step))),
		).withNote("Inferred from the rhythm of launches.").whenEmpty("Its launches have no rhythm, or have stopped").wide(8),
		graph("Idle time by reason", share,
			query("{{reason}}", idleShares("reason", "gpu_workload_idle_seconds_total", rateBy)),
		).stacked().withColours(reasonColours).whenEmpty(noIdleTime).wide(8).
			withNote("The GPU had no work, and the host was elsewhere, was synchronising, or was launching too slowly."),
		timeByClass().wide(8),
		kernelTable().wide(24).high(11),
		idleTable().wide(24).high(6),
	)
}

func idleTable() Panel {
	const labels = "line, reason"

	return table("Where the host was while the GPU was idle, in this range",
		label("Line", "line"),
		bar("Of all time", idleShares(labels, "gpu_line_idle_seconds_total", totalBy)+" > 0").sorted(HighestFirst),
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
			query("{{reason}}: {{line}}", idleShares("reason, line", idle, rateBy)+onlyTop(8, "reason, line", idle)),
		).stacked(),
		graph("Synchronisations by line", "ops",
			query("{{line}}", rateBy("line", waits)+onlyTop(8, "line", waits)),
		),
		graph("Shares of the GPU's work by line", share,
			query("{{line}}", sharesOf(rateBy("line", inKernel))+onlyTop(8, "line", inKernel)),
		).stacked().withNote("Of the heaviest pairs of a kernel and a line. /debug/pprof/gpu has whole stacks."),
	)
}
