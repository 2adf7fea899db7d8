package catalog

// ID is a table's index in [Tables].
type ID int

// The tables, in the order of the reference page.
const (
	Kernels ID = iota
	AllKernels
	KernelClasses
	Coverage
	Graphs
	GraphKernels
	GraphClasses
	UnsplitGraphs
	GraphNodes
	KernelLines
	Busy
	Elapsed
	Idle
	IdleLines
	Steps
	Copies
	Allocated
	Flight
	HostStates
	Stall
	Stalls
	LongestStall
	Crashes
	LastCrash
	CrashMemory
	Collectives
	Sequences
	Communicators
	RankTimes
	Regions
	Energy
	LogSites
	LogValues
	LogNonFinite
	LogCounters
	LogGauges
	LogTimers
	TraceTotals
	TraceLast
	QUDAProfile
	QUDAAsync
	QUDATrace
	QUDATuned
	Totals
	Records
	Dropped
	Processes
	TimedProcesses
	UntimedProcesses
)

// The columns that many tables have.
const (
	Value = 0 // of a table with one column

	Count     = 0 // of calls, or bytes
	Seconds   = 1
	Durations = 2 // a histogram of what Seconds adds up
)

// The further columns of Kernels.
const (
	KernelOccupancy = Durations + 1 + iota
	KernelWait
	KernelMeasured
	KernelUntimed
	KernelUnbinned
)

// The columns of Coverage, after Count and Seconds.
const (
	CoverageTimed = Seconds + 1 + iota
	CoverageMeasured
)

// GraphUntimed is the further column of Graphs.
const GraphUntimed = Seconds + 1

// The further columns of Regions, whose Seconds are the host's.
const (
	RegionDeviceSeconds = Seconds + 1 + iota
	RegionHostDurations
	RegionDeviceDurations
	RegionWait
	RegionEstimatedSeconds
)

// The columns of Allocated.
const (
	AllocatedNow = iota
	AllocatedPeak
)

// The columns of Flight.
const (
	FlightUnfinished = iota
	FlightSinceLaunch
)

// The columns of Collectives.
const (
	CollectiveCalls = iota
	CollectiveBytes
	CollectiveTimedCalls
	CollectiveTimedSeconds
	CollectiveTimedBusBytes
)

// The columns of RankTimes.
const (
	RankActive = iota
	RankQuiet
	RankInCollectives
)

// The columns of Totals.
const (
	TotalErrors = iota
	TotalLostBytes
	TotalUncleanExits
	TotalUntimedLaunches
	TotalUnfinishedProcesses
)

// MaxColumns is the most values that a row keeps.
const MaxColumns = 8
