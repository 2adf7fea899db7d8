package catalog

import "strings"

// The columns of Steps.
const (
	StepCount = iota
	StepSeconds
	StepWarmUp
)

var steps = Table{
	Labels: []string{"rank"}, Overflow: 1, MinCap: MaxRanks,
	Columns: []Column{
		StepCount: counter("gpu_workload_inferred_steps_total",
			"Steps, inferred from the rhythm of a rank's launches. It is absent until there is one."),
		StepSeconds: timer("gpu_workload_inferred_step_seconds_total", "Time of those steps, without long pauses."),
		StepWarmUp: peak(optional(gauge("gpu_workload_inferred_warmup_seconds",
			"Time from a process's first launch until its steps had a steady rhythm; the longest of a rank's."))),
	},
}

// WarmUpColumns lists the counters of which totals also have the part that fell in the warm-up. No scrape has that.
var WarmUpColumns = map[ID][]int{
	Kernels:       {Count, Seconds},
	AllKernels:    {Count, Seconds},
	KernelClasses: {Value},
	GraphClasses:  {Value},
	Graphs:        {Count, Seconds},
	GraphKernels:  {Value},
	UnsplitGraphs: {Value},
	Elapsed:       {ElapsedSeconds, ElapsedSynchronisations},
	Steps:         {StepCount, StepSeconds},
	Idle:          {Value},
	IdleLines:     {IdleLineSeconds, IdleLineCalls},
}

// WarmUpName returns the name of the warm-up's part of one of those counters.
func WarmUpName(counter string) string { return "gpu_warmup_" + strings.TrimPrefix(counter, "gpu_") }
