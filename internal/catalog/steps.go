package catalog

// The columns of Steps.
const (
	StepCount = iota
	StepSeconds
)

var steps = Table{
	Labels: []string{"rank"}, Overflow: 1, MinCap: MaxRanks,
	Columns: []Column{
		StepCount:   counter("gpu_workload_inferred_steps_total", "Steps, inferred from the rhythm of a rank's launches."),
		StepSeconds: timer("gpu_workload_inferred_step_seconds_total", "Time of those steps."),
	},
}
