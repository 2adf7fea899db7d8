package main

import "fmt"

// ranksShown keeps the panels of a job with a thousand ranks readable.
const ranksShown = 16

func highest(expr string) string { return fmt.Sprintf("topk(%d, %s)", ranksShown, expr) }
func lowest(expr string) string  { return fmt.Sprintf("bottomk(%d, %s)", ranksShown, expr) }

// median is one line for all ranks, against which those that are shown stand out.
func median(expr string) Query { return query("median", "quantile(0.5, "+expr+")") }

func workloadIncidents() Row {
	const (
		rank       = "{{pod}} {{rank}}"
		unfinished = "max by (pod, rank) (gpu_workload_unfinished_seconds{$})"
		launched   = "max by (pod, rank) (gpu_workload_since_launch_seconds{$})"
		stalls     = "max by (pod, rank, suspects) (gpu_workload_stall_seconds{$, %s})"
		crashes    = "time() - max by (pod, rank, cause, suspects) (gpu_workload_crash_timestamp_seconds{$})"
	)

	return row("Work in flight, stalls and crashes",
		graph("Oldest unfinished work", "s",
			query(rank, highest(unfinished)),
		).withNote("How long a stream has had work and finished none, by pod and rank. A persistent kernel shows here too."),
		graph("Time since the last launch", "s",
			query(rank, highest(launched)),
		),
		graph("Ranks by what their hosts do", "none",
			query("{{state}}", "sum by (state) (gpu_workload_host_state{$})"),
		).stacked().withNote("Waiting means for a device. A checkpoint is writing, and a compile is computing."),
		graph("Stalls", "s",
			query(rank+" is in {{suspects}}", highest(fmt.Sprintf(stalls, `held_up!="ranks"`))),
			query(rank+" waits for others in {{suspects}}", highest(fmt.Sprintf(stalls, `held_up="ranks"`))),
		).withNote("In a hang, look for the rank that does not wait for others."),
		graph("Time since a crash", "s",
			query(rank+": {{cause}} {{suspects}}", highest(crashes)),
		).withNote("The highest line crashed first. The kernels are those that were in flight."),
		graph("Memory at a crash", "bytes",
			query(rank+": {{kind}}", highest("max by (pod, rank, kind) (gpu_workload_crash_memory_bytes{$})")),
		),
	)
}

func workloadRanks() Row {
	busy := func(kinds string) string {
		return `sum by (rank) (rate(gpu_workload_busy_seconds_total{$, kind=~"` + kinds + `"}[$]))`
	}
	// Ranks are compared by one measure: with "on ()", the second counts only if no rank has the first.
	waiting := rateBy("rank", "gpu_workload_collective_seconds_total") + " or on () " + busy("communication|unknown")

	return row("Ranks",
		graph("Waiting by rank", "percentunit",
			query("rank {{rank}}", lowest(waiting)),
			median(waiting),
		).withNote("Time in collectives, or if not all are timed, in the kernels and graphs that hold them. "+
			"A straggler is lowest here, since the others wait for it."),
		graph("Compute by rank", "percentunit",
			query("rank {{rank}}", highest(busy("compute"))),
			median(busy("compute")),
		).withNote("A straggler that is high here has a slow GPU, or more work. Graphs that hold collectives are left out."),
		graph("Busy time by rank", "percentunit",
			query("rank {{rank}}", lowest(busy(".*"))),
			median(busy(".*")),
		).withNote("A straggler that is low here has a host that is late."),
	)
}

func workloadCollectives() Row {
	const (
		labels = "operation, communicator"
		legend = "{{operation}} on {{communicator}}"
	)
	onlyBusiest := " and topk(10, " + rateBy(labels, "gpu_collective_bytes_total") + ")"
	bandwidth := meanBy(labels, "gpu_collective_timed_bus_bytes_total", "gpu_collective_timed_seconds_total")

	return row("Collectives",
		graph("Calls of collectives", "ops",
			query(legend, rateBy(labels, "gpu_collective_calls_total")+onlyBusiest),
		).withNote("Summed over ranks."),
		graph("Bytes of collectives", "Bps",
			query(legend, rateBy(labels, "gpu_collective_bytes_total")+onlyBusiest),
		).withNote("Summed over ranks."),
		graph("Bus bandwidth", "Bps",
			query(legend, bandwidth+onlyBusiest),
		).withNote("Of the calls that were timed, as nccl-tests reckons it. Waiting for a straggler lowers it."),
	)
}
