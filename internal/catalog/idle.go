package catalog

// The columns of Elapsed.
const (
	ElapsedSeconds = iota
	ElapsedSynchronisations
)

// The columns of IdleLines.
const (
	IdleLineSeconds = iota
	IdleLineCalls
)

// idleReasons is how many series of idle time a rank has.
const idleReasons = 3

// The tables of idle time.
var (
	elapsed = Table{
		Labels: []string{"rank"}, Overflow: 1, MinCap: MaxRanks,
		Columns: []Column{
			ElapsedSeconds: timer("gpu_workload_elapsed_seconds_total",
				"Time since each of a rank's processes first launched, on each device that it uses, while timers ran. "+
					"What gpu_workload_idle_seconds_total leaves of it was busy."),
			ElapsedSynchronisations: counter("gpu_workload_synchronisations_total",
				"Calls in which a thread that launches waited for a device."),
		},
	}
	idle = Table{
		Labels: []string{"reason", "rank"}, Overflow: 1, MinCap: idleReasons * MaxRanks,
		Columns: []Column{timer("gpu_workload_idle_seconds_total",
			"Estimated time in which a device had no work because the host was elsewhere, was synchronising, "+
				"or was launching and could not keep up.")},
	}
	idleLines = Table{
		Labels: []string{"reason", "line"}, Overflow: 1, CapDivisor: 8,
		Columns: []Column{
			IdleLineSeconds: timer("gpu_line_idle_seconds_total", "The same idle time, by the line that the host was at."),
			IdleLineCalls: optional(counter("gpu_line_synchronisations_total",
				"Calls at a line that waited for a device.")),
		},
	}
)
