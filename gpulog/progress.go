package gpulog

// Progress is how far a process's launches had come when its log was read. A reader makes one about twice a second,
// after a fault, and when the process has ended. The [Unfinished] records since the one before belong to it.
type Progress struct {
	Time       int64 `gpulog:"time"`
	LastLaunch int64 `gpulog:"time"` // when a new launch was last seen, or 0
	LastFinish int64 `gpulog:"time"` // when a stream was last seen to finish work, or 0
	// since when a stream has had work and finished none, the earliest of all streams; 0 if none is known to have work
	Oldest   int64  `gpulog:"time"`
	Launches uint64 // so far, while timers ran
	Measured int64  `gpulog:"time"` // when the next two were read; the library cannot while the driver blocks it
	CPU      int64  // nanoseconds that the process's threads have run
	Written  uint64 // bytes that it has written to files and pipes
	Waiting  uint32 // its threads that are in a call which waits for a device
	Exited   uint8  // 1 once it has called exit or _exit
	ExitCode uint8
	_        [2]byte
	// Stack is where the thread that launched last is, if it has paused in launching or waits for a device; else 0.
	Stack uint32 `gpulog:"stack"`
	_     uint32
}

var progressRules = rules[Progress]{fold: foldProgress, onlyInRecordings: true}

// foldProgress keeps the last, and the unfinished work that belongs to it. That of a fault stays too.
func foldProgress(t *totals, records []Progress, _ *Process) {
	last := records[len(records)-1]
	t.Progress = append(t.Progress[:0], last)
	t.keepUnfinishedOf(last.Time)
}
