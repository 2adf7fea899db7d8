package catalog

// MaxRanks is how many ranks have counters of their own, and how many that have ended keep their last values.
// It is far above a pod's ranks: a verdict compares all of a job's, and the one that matters has the least time.
const MaxRanks = 2048

// kindsOfWork is how many series of busy time a rank has on one device.
const kindsOfWork = 4

// ofRanks declares a table of gauges that each scrape fills afresh from what is known of the ranks. Its rows compete
// for no places, and there is no "other" row.
func ofRanks(labels []string, columns ...Column) Table {
	return Table{Labels: append([]string{"rank"}, labels...), Restated: true, Columns: columns}
}

// The tables of work in flight and of stalls.
var (
	flight = ofRanks(nil,
		gauge("gpu_workload_unfinished_seconds",
			"Time for which a stream has had work and finished none, the longest of a rank's. It is 0 with no work in flight."),
		optional(gauge("gpu_workload_since_launch_seconds", "Time since any of a rank's processes launched work.")),
	)
	hostStates = ofRanks([]string{"state", "line"}, gauge("gpu_workload_host_state",
		"1 for what a rank has lately done on the host: idle, computing, writing, or waiting for a device. "+
			"It has the line that the host is at once the rank has launched nothing for 3 s."))
	stall = ofRanks([]string{"kind", "held_up", "suspects", "line"}, gauge("gpu_workload_stall_seconds",
		"Length of the stall that a rank is in, with the kind of its work, what waits for that (ranks, launches or thread), "+
			"the shortest list that holds it, and the line that launched those."))
	stalls = Table{
		Labels: []string{"rank"}, Overflow: 1, MinCap: MaxRanks,
		Columns: []Column{counter("gpu_workload_stalls_total",
			"Stalls that lasted long enough to be reported, 10 s or more.")},
	}
	longestStall = ofRanks([]string{"kind", "suspects", "line"}, gauge("gpu_workload_longest_stall_seconds",
		"Length of the longest reported stall that a rank got out of."))
)

// The tables of crashes.
var (
	crashes = Table{
		Labels: []string{"cause", "rank"}, Overflow: 1, MinCap: MaxRanks, Lasting: true,
		Columns: []Column{counter("gpu_workload_crashes_total",
			"Faults that ended a context, failed allocations that ended a process, and processes that were killed.")},
	}
	lastCrash = ofRanks([]string{"cause", "suspects", "line"}, gauge("gpu_workload_crash_timestamp_seconds",
		"Time of a rank's last crash, with the work that was in flight and the line that launched it."))
	crashMemory = ofRanks([]string{"kind"}, gauge("gpu_workload_crash_memory_bytes",
		"Memory at that crash: device, device_peak, pinned, host, and what a failed allocation requested."))
)

// The tables of collectives.
var (
	collectives = Table{
		Labels: []string{"operation", "communicator"}, Overflow: 1, CapDivisor: 8,
		Columns: []Column{
			CollectiveCalls: counter("gpu_collective_calls_total", "Calls of an operation of NCCL's, by all ranks."),
			CollectiveBytes: counter("gpu_collective_bytes_total",
				"Bytes of those calls. For an operation that gathers or scatters, a call has those of all ranks' parts."),

			CollectiveTimedCalls: optional(counter("gpu_collective_timed_calls_total", "Those of the calls that were timed.")),
			CollectiveTimedSeconds: optional(timer("gpu_collective_timed_seconds_total",
				"Time of the timed calls on the device, which includes waiting for other ranks.")),
			CollectiveTimedBusBytes: optional(counter("gpu_collective_timed_bus_bytes_total",
				"Bytes that the timed calls moved over a rank's link. Divide by their time for the bus bandwidth.")),
		},
	}
	sequences = ofRanks([]string{"communicator", "operation"}, gauge("gpu_collective_sequence",
		"Number of a rank's last call of an operation on a communicator, from 1. Sends and receives have none."))
	communicators = ofRanks([]string{"communicator"}, gauge("gpu_communicator_ranks",
		"Size of a communicator that a rank is in."))
	rankTimes = Table{
		Labels: []string{"rank"}, Overflow: 1, MinCap: MaxRanks,
		Columns: []Column{
			RankActive: optional(timer("gpu_workload_active_seconds_total",
				"Elapsed time from the first launch of a rank's processes to their last. Overlapping processes count once.")),
			RankQuiet: optional(timer("gpu_workload_quiet_seconds_total",
				"The part of gpu_workload_active_seconds_total in stretches of 2 s or more with no work on a device.")),
			RankInCollectives: optional(timer("gpu_workload_collective_seconds_total",
				"Time of a rank's collectives, if it times all of them.")),
		},
	}
)
