package catalog

var (
	traceLabels = []string{"analysis", "measure", "kernel", "site"}
	qudaLabels  = []string{"volume", "kernel", "aux"}
)

// Tables declares every metric about workloads.
var Tables = [...]Table{
	Kernels: {
		Labels: []string{"kernel"}, Overflow: 1,
		Columns: []Column{
			Count: counter("gpu_kernel_launches_total",
				"Launches of a kernel. Those in graphs count only with GPULOG_GRAPHS=nodes."),
			Seconds: timer("gpu_kernel_seconds_total",
				"Time from start to end of a kernel's launches, on the device. Light timers estimate it."),
			Durations: histogram("gpu_kernel_duration_seconds",
				"Durations of a kernel's launches. A sample of light timers counts for each launch that it stands for.",
				timeBuckets),
			KernelOccupancy: optional(gauge("gpu_kernel_theoretical_occupancy_ratio",
				"Share of a multiprocessor's warps that the kernel's last timed launch could fill.")),
			KernelWait: optional(timer("gpu_kernel_wait_seconds_total",
				"Time from enqueue to start of an OpenCL kernel's launches.")),
			KernelMeasured: timer("gpu_kernel_measured_seconds_total",
				"The part of gpu_kernel_seconds_total that was measured, and not estimated."),
			KernelUntimed: optional(counter("gpu_kernel_untimed_launches_total",
				"Launches of a kernel that never got a time. Leave them out of a mean.")),
			KernelUnbinned: optional(counter("gpu_kernel_unbinned_launches_total",
				"Launches that gpu_kernel_duration_seconds lacks, since a recording has only the sum of their times.")),
		},
	},
	AllKernels: {
		Lasting: true,
		Columns: []Column{
			Count: counter("gpu_workload_kernel_launches_total",
				"Sum of gpu_kernel_launches_total, with the series that have expired."),
			Seconds: timer("gpu_workload_kernel_seconds_total",
				"Sum of gpu_kernel_seconds_total, with the series that have expired."),
		},
	},
	KernelClasses: kernelClasses,
	Coverage: {
		Labels: []string{"kind"}, Lasting: true,
		Columns: []Column{
			Count:   counter("gpu_coverage_launches_total", "Launches of all kernels, copies, or graphs that are timed whole."),
			Seconds: timer("gpu_coverage_seconds_total", "Time of those launches, measured or estimated."),

			CoverageTimed:    counter("gpu_coverage_timed_launches_total", "Those of the launches that were really timed."),
			CoverageMeasured: timer("gpu_coverage_measured_seconds_total", "Time of the launches that were really timed."),
		},
	},
	Graphs: {
		Labels: []string{"graph"}, Overflow: 1, CapDivisor: 4,
		Columns: []Column{
			Count: counter("gpu_graph_launches_total", "Launches of a CUDA graph."),
			Seconds: timer("gpu_graph_seconds_total",
				"Time from start to end of a graph's launches. Light timers estimate it."),
			GraphUntimed: optional(counter("gpu_graph_untimed_launches_total",
				"Launches of a graph that never got a time. Leave them out of a mean.")),
		},
	},
	GraphKernels: {
		Labels: []string{"kernel"}, Overflow: 1, CapDivisor: 2, Restated: true,
		Columns: []Column{timer("gpu_graph_kernel_seconds_total",
			"Estimated time of a kernel in graphs that are timed whole: of each graph's time, "+
				"the share that it has among that graph's sampled nodes.")},
	},
	GraphClasses: graphClasses,
	UnsplitGraphs: {
		Labels: []string{"graph"}, Overflow: 1, CapDivisor: 4, Restated: true,
		Columns: []Column{timer("gpu_graph_unsplit_seconds_total",
			"Time of a graph that is in neither gpu_graph_kernel_seconds_total nor gpu_kernel_seconds_total.")},
	},
	GraphNodes: {
		Labels: []string{"graph", "kernel"}, Overflow: 2, CapDivisor: 2, Restated: true,
		Columns: []Column{optional(gauge("gpu_graph_kernel_nodes",
			"Nodes of a kernel in a graph that has unsplit time. The three kernels with the most are named."))},
	},
	KernelLines: kernelLines,
	Busy: {
		Labels: []string{"kind", "uuid", "rank"}, Overflow: 2, MinCap: kindsOfWork * MaxRanks,
		Columns: []Column{timer("gpu_workload_busy_seconds_total",
			"Elapsed time in which a rank's processes had work of a kind on a device. Overlapping work counts once. "+
				"Light timers estimate it. The kind unknown is that of graphs and kernels which both compute and communicate.")},
	},
	Elapsed:   elapsed,
	Idle:      idle,
	IdleLines: idleLines,
	Steps:     steps,
	Copies:    copies,
	Allocated: {
		Labels: []string{"uuid", "kind"}, Lasting: true,
		Columns: []Column{
			AllocatedNow: optional(gauge("gpu_workload_allocated_bytes", "Memory that the workload's processes hold.")),
			AllocatedPeak: peak(gauge("gpu_workload_allocated_peak_bytes",
				"Highest sum of the peaks of processes that ran at the same time.")),
		},
	},

	Flight:        flight,
	HostStates:    hostStates,
	Stall:         stall,
	Stalls:        stalls,
	LongestStall:  longestStall,
	Crashes:       crashes,
	LastCrash:     lastCrash,
	CrashMemory:   crashMemory,
	Collectives:   collectives,
	Sequences:     sequences,
	Communicators: communicators,
	RankTimes:     rankTimes,

	Regions: {
		Labels: []string{"region"}, Overflow: 1, CapDivisor: 4,
		Columns: []Column{
			Count:   counter("gpu_region_calls_total", "Readings of a meter, an NVTX range or an OpenCL profile."),
			Seconds: optional(timer("gpu_region_host_seconds_total", "Host time in a region.")),

			RegionDeviceSeconds: optional(timer("gpu_region_device_seconds_total",
				"Device time that a meter read, or else the time of the work that was launched inside a region.")),
			RegionHostDurations: histogram("gpu_region_host_duration_seconds",
				"Host times of a region's readings.", timeBuckets),
			RegionDeviceDurations: histogram("gpu_region_device_duration_seconds",
				"Device times of a region's readings.", timeBuckets),
			RegionWait: optional(timer("gpu_region_wait_seconds_total",
				"Time from enqueue to start of an OpenCL profile's first command.")),
			RegionEstimatedSeconds: optional(timer("gpu_region_estimated_seconds_total",
				"The part of gpu_region_device_seconds_total that light timers estimated from samples.")),
		},
	},
	Energy: {
		Labels: []string{"domain", "region"}, Overflow: 1, CapDivisor: 4,
		Columns: []Column{counter("gpu_region_energy_joules_total",
			"Energy of the whole board or processor during a region. Do not sum nested regions.")},
	},

	LogSites: {
		Labels: []string{"level", "site"}, Overflow: 1, CapDivisor: 2,
		Columns: []Column{counter("gpu_log_records_total", "Records from a line of the device log.")},
	},
	LogValues: {
		Labels: []string{"name"}, Overflow: 1, CapDivisor: 8,
		Columns: []Column{histogram("gpu_log_value", "Finite values from GPULOG_VALUE.", valueBuckets)},
	},
	LogNonFinite: {
		Labels: []string{"name"}, Overflow: 1, CapDivisor: 2, Lasting: true,
		Columns: []Column{counter("gpu_log_nonfinite_total",
			"Values that were NaN or infinite, and a counter's negative steps.")},
	},
	LogCounters: {
		Labels: []string{"name"}, Overflow: 1, CapDivisor: 8,
		Columns: []Column{counter("gpu_log_steps_total", "Sum of the steps from GPULOG_COUNTER.")},
	},
	LogGauges: {
		Labels: []string{"name"}, Overflow: 1, CapDivisor: 8,
		Columns: []Column{optional(gauge("gpu_log_last_value",
			"Last value from GPULOG_GAUGE in a process that still runs."))},
	},
	LogTimers: {
		Labels: []string{"name"}, Overflow: 1, CapDivisor: 8,
		Columns: []Column{
			Count: counter("gpu_log_timer_calls_total", "Readings of a GPULOG_TIMER, one for each warp."),
			Seconds: timer("gpu_log_timer_seconds_total",
				"Sum of a GPULOG_TIMER's readings. Warps overlap, so this is not elapsed time."),
			Durations: histogram("gpu_log_timer_duration_seconds", "Readings of a GPULOG_TIMER.", timeBuckets),
		},
	},

	TraceTotals: {
		Labels: traceLabels, Overflow: 2,
		Columns: []Column{counter("gpu_trace_sampled_total",
			"A count from a trace generator, over the blocks that were sampled.")},
	},
	TraceLast: {
		Labels: traceLabels, Overflow: 2,
		Columns: []Column{optional(gauge("gpu_trace_sampled_last",
			"A trace generator's figure for the last launch that had sampled blocks."))},
	},

	QUDAProfile: {
		Labels: qudaLabels, Overflow: 3,
		Columns: []Column{
			Count: counter("gpu_quda_calls_total", "Calls in QUDA's profiles."),
			Seconds: timer("gpu_quda_modeled_seconds_total",
				"Calls in QUDA's profiles times their cached tuning time. Not a measurement."),
		},
	},
	QUDAAsync: {
		Labels: qudaLabels, Overflow: 3, CapDivisor: 4,
		Columns: []Column{
			Count: counter("gpu_quda_async_calls_total", "Calls in QUDA's async profiles."),
			Seconds: timer("gpu_quda_async_modeled_seconds_total", "Modeled time in QUDA's async profiles. "+
				"It includes kernels that gpu_quda_modeled_seconds_total has too."),
		},
	},
	QUDATrace: {
		Labels: qudaLabels, Overflow: 3, CapDivisor: 4,
		Columns: []Column{
			Count: counter("gpu_quda_traced_calls_total", "Rows of QUDA's traces. Its profiles count the same calls."),
			Seconds: timer("gpu_quda_traced_modeled_seconds_total",
				"Modeled time in QUDA's traces, policies and their kernels alike."),
		},
	},
	QUDATuned: {
		Labels: qudaLabels, Overflow: 3, CapDivisor: 2,
		Columns: []Column{optional(gauge("gpu_quda_tuned_seconds", "Best time of a kernel when QUDA tuned it."))},
	},

	Totals: {
		Lasting: true,
		Columns: []Column{
			TotalErrors: counter("gpu_log_errors_total", "Records at level error, from all sites."),
			TotalLostBytes: counter("gpu_exporter_lost_bytes_total",
				"Bytes of frames that were damaged, unfinished or of an unknown kind."),
			TotalUncleanExits: counter("gpu_exporter_unclean_exits_total",
				"Processes that ended without closing their log. Their last launches are counted, but may have no time."),
			TotalUntimedLaunches: counter("gpu_exporter_untimed_launches_total",
				"Work that was counted without a time, because its process ended before that came, "+
					"or it was a graph's last launch with its nodes traced."),
			TotalUnfinishedProcesses: counter("gpu_exporter_unfinished_processes_total",
				"Processes that still ran when the exporter or the recording ended. Their later records are missing."),
		},
	},
	Records: {
		Labels: []string{"kind"}, Lasting: true,
		Columns: []Column{counter("gpu_exporter_records_total",
			"Records read. Launches under light timers have none: only their samples count.")},
	},
	Dropped: {
		Labels: []string{"reason"}, Lasting: true,
		Columns: []Column{counter("gpu_exporter_records_dropped_total", "Records lost before they were read.")},
	},
	Processes: {
		Labels: []string{"timers"}, Lasting: true,
		Columns: []Column{gauge("gpu_workload_processes", "Running processes, by the state of their kernel timers.")},
	},
	TimedProcesses: {
		Labels: []string{"mode"}, Lasting: true,
		Columns: []Column{gauge("gpu_workload_timed_processes",
			"Running processes whose kernel timers are capturing, by whether those are light or exact.")},
	},
	UntimedProcesses: {
		Labels: []string{"reason"}, Lasting: true,
		Columns: []Column{counter("gpu_exporter_untimed_processes_total",
			"Processes whose kernel timers were unavailable, or yielded to another tool.")},
	},
}
