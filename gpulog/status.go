package gpulog

// Status is the state of a process when a batch was read.
type Status struct {
	Time    int64 // when the batch was read, or 0 for a saved log
	Since   int64 // when the process was last read before that, or 0
	Capture Capture
	Exit    Exit   // how the process ended, in its last batch
	Light   uint8  // 1 while CUDA's timers are light: they count every launch, and time a sample
	Stalled uint8  // 1 while light timers see that launches may not have run: after a fault, or while no sample ends
	Others  uint32 // in the sums of a recording, how many more processes ended in the same way
}

// Capture says whether kernel timers are running in a process. A later release may write a state that is not listed.
type Capture uint8

// The states of capture.
const (
	NotAttached Capture = iota // the process only logs
	Capturing
	Paused
	Unavailable // no usable CUPTI
	Yielded     // to another tool
)

func (c Capture) String() string {
	return codeName(c, "not_attached", "capturing", "paused", "unavailable", "yielded")
}

// Exit says how a process's records ended.
type Exit uint8

// The ways in which records end.
const (
	Running  Exit = iota // they have not
	Clean                // the process closed its log, or had no record outstanding
	Unclean              // it died first
	Detached             // the reader stopped first
)

// ended reports whether the process itself has ended, so that no reader will get more of it.
func (e Exit) ended() bool { return e == Clean || e == Unclean }

func (e Exit) String() string { return codeName(e, "running", "clean", "unclean", "detached") }
