package main

import (
	"fmt"
	"strings"
)

const (
	// ranksShown keeps the panels of a job with a thousand ranks readable.
	ranksShown = 16
	// aRank has the labels that tell a rank from all others, also from the same rank of a namesake.
	aRank = "pod, instance, rank"
)

func highest(expr string) string { return fmt.Sprintf("topk(%d, %s)", ranksShown, expr) }
func lowest(expr string) string  { return fmt.Sprintf("bottomk(%d, %s)", ranksShown, expr) }

// ofNamesakes widens an expression from the chosen pod to all that have the workload's name and namespace.
func ofNamesakes(expr string) string {
	return withPlace(strings.ReplaceAll(expr, "{$", "{"+namesakes))
}

// byRank gives a line for each rank of those pods.
func byRank(legend, expr string) Query {
	return query("{{place}} {{rank}}"+legend, ofNamesakes(expr))
}

// rankTable has a row for each rank of those pods, which leads to the dashboard of its pod.
func rankTable(title string, columns ...Column) Panel {
	all := []Column{
		label("Pod or exporter", "place").linked(toPod).wide(280),
		label("Rank", "rank").wide(80),
	}
	for _, name := range toPod.Labels {
		all = append(all, label(name, name).hidden())
	}
	for _, column := range columns {
		if column.Expr != "" {
			column.Expr = ofNamesakes(column.Expr)
		}
		all = append(all, column)
	}
	return table(title, all...)
}

func workloadRanks() Row {
	const (
		aRow    = "workload, namespace, " + aRank
		stalls  = "max by (" + aRow + ", held_up, suspects, line) (gpu_workload_stall_seconds{$})"
		crashed = "last_over_time(gpu_workload_crash_timestamp_seconds{$}[$$])"
		crashes = "1000 * max by (" + aRow + ", cause, suspects, line) (" + crashed + ")"
		host    = "topk by (" + aRow + ") (1, max by (" + aRow + ", state, line) (gpu_workload_host_state{$}))"
	)
	total := func(counter string) string { return totalBy(aRow, "gpu_workload_"+counter) }

	return row("All pods and ranks with this name",
		rankTable("Stalls",
			value("For", "s", stalls).sorted(HighestFirst),
			label("In", "suspects"),
			label("Launched at", "line").wide(320),
			label("Holds up", "held_up").wide(100),
		).withNote("In a hang, look for the rank that is not here, or whose stall holds up something other than ranks.").
			whenEmpty("No rank is stalled").wide(24).high(4),
		rankTable("Ranks",
			value("Step", "s", ratio(total("inferred_step_seconds_total"), total("inferred_steps_total"))),
			bar("Idle", ratio(total("idle_seconds_total"), total("elapsed_seconds_total"))).sorted(HighestFirst),
			value("Last launch", "s", "min by ("+aRow+") (gpu_workload_since_launch_seconds{$})"),
			label("Its host is", "state"),
			label("At", "line"),
			rowsOf(host),
		).withNote("Step and idle time are of this range, and the rest is as it is now. "+
			"A rank that waits in a collective is busy, so the one that is idle holds the others up.").
			whenEmpty(noIdleTime).wide(24).high(5),
		rankTable("Crashes, in this range",
			value("At", "dateTimeAsIso", crashes).sorted(LowestFirst).wide(170),
			label("Cause", "cause").wide(160),
			label("In flight", "suspects"),
			label("Launched at", "line").wide(320),
		).whenEmpty("No rank has crashed").wide(24).high(4),
	)
}

func workloadStragglers() Row {
	busy := func(kinds string) string {
		return "sum by (" + aRank + `) (rate(gpu_workload_busy_seconds_total{$, kind=~"` + kinds + `"}[$]))`
	}
	step := meanBy(aRank, "gpu_workload_inferred_step_seconds_total", "gpu_workload_inferred_steps_total")
	idle := meanBy(aRank, "gpu_workload_idle_seconds_total", "gpu_workload_elapsed_seconds_total")
	inCollectives := rateBy(aRank, "gpu_workload_collective_seconds_total")
	inTheirKernels := busy("communication|unknown") + " unless " + inCollectives

	return collapsedRow("Ranks over time, in all pods",
		graph("Step time by rank", "s",
			byRank("", highest(step)),
		),
		graph("Waiting by rank", share,
			byRank("", lowest(inCollectives)),
			byRank(", by kernels", lowest(inTheirKernels)),
		).withNote("Time in collectives, or if not all are timed, in the kernels and graphs that hold them. "+
			"A straggler is lowest here, since the others wait for it."),
		graph("Compute by rank", share,
			byRank("", highest(busy("compute"))),
		).withNote("A straggler that is high here has a slow GPU, or more work. Graphs that hold collectives are left out."),
		graph("Idle time by rank", share,
			byRank("", highest(idle)),
		).withNote("A straggler that is high here has a host that is late."),
	)
}

func workloadIncidents() Row {
	gauge := func(name, labels string) string {
		return highest(fmt.Sprintf("max by (%s%s) (gpu_workload_%s{$})", aRank, labels, name))
	}

	return collapsedRow("Work in flight, stalls and crashes, in all pods",
		graph("Oldest unfinished work", "s",
			byRank("", gauge("unfinished_seconds", "")),
		).withNote("How long a stream has had work and finished none. A persistent kernel shows here too."),
		graph("Time since the last launch", "s",
			byRank("", gauge("since_launch_seconds", "")),
		),
		graph("Stalls over time", "s",
			byRank(" in {{suspects}}", gauge("stall_seconds", ", suspects")),
		).whenEmpty("No rank has stalled"),
		graph("Memory at a crash", "bytes",
			byRank(": {{kind}}", gauge("crash_memory_bytes", ", kind")),
		).whenEmpty("No rank has crashed"),
	)
}

func workloadCollectives() Row {
	const (
		labels = "operation, communicator"
		legend = "{{operation}} on {{communicator}}"
	)
	onlyBusiest := onlyTop(10, labels, "gpu_collective_bytes_total")
	bandwidth := meanBy(labels, "gpu_collective_timed_bus_bytes_total", "gpu_collective_timed_seconds_total")

	return collapsedRow("Collectives",
		graph("Calls of collectives", "ops",
			query(legend, rateBy(labels, "gpu_collective_calls_total")+onlyBusiest),
		).withNote("Summed over the pod's ranks."),
		graph("Bytes of collectives", "Bps",
			query(legend, rateBy(labels, "gpu_collective_bytes_total")+onlyBusiest),
		).withNote("Summed over the pod's ranks."),
		graph("Bus bandwidth", "Bps",
			query(legend, bandwidth+onlyBusiest),
		).withNote("Of the calls that were timed, as nccl-tests reckons it. Waiting for a straggler lowers it."),
	)
}
