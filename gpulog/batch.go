package gpulog

// Batch is what one process produced since its last batch. Its slices are valid only until
// [Sink.Consume] returns. A running process gives at least two batches a second.
type Batch struct {
	Process *Process
	Status
	Work    []Work
	Regions []Region
	Notes   []Note
	Memory  []Memory
	Logs    []Log
	Anchors []Anchor
	Tallies []Tally
	Losses  []Loss
	Results []Result // added by package tracegen, and never in a file
}

// Result is one figure from an analysis of a kernel's launch.
type Result struct {
	Work     int // the launch's index in the batch's Work, or -1 if it was not timed
	Analysis string
	Measure  string
	Site     string // empty for the launch as a whole
	Value    float64
	Total    bool   // the values of several launches add up
	Note     string // a verdict or a fault, in words
}

// Status is the state of a process when a batch was read.
type Status struct {
	Time    int64 // when the batch was read, or 0 for a saved log
	Since   int64 // when the process was last read before that, or 0
	Capture Capture
	Exit    Exit // not Running in a process's last batch
	_       [6]byte
}

// Capture says whether kernel timers are running in a process.
type Capture uint8

// The states of capture.
const (
	NotAttached Capture = iota // the process only logs
	Capturing
	Paused
	Unavailable // no usable CUPTI
	Yielded     // to another tool
	Captures    // the number of states
)

func (c Capture) String() string {
	return word(c, "not_attached", "capturing", "paused", "unavailable", "yielded")
}

// Exit says how a process's records ended.
type Exit uint8

// The ways in which records end.
const (
	Running  Exit = iota
	Clean         // the process closed its log
	Unclean       // it died first
	Detached      // the reader stopped first
)

func (e Exit) String() string { return word(e, "running", "clean", "unclean", "detached") }

// Reset empties the batch's slices and keeps their memory.
func (b *Batch) Reset() {
	b.Work, b.Regions, b.Notes, b.Memory = b.Work[:0], b.Regions[:0], b.Notes[:0], b.Memory[:0]
	b.Logs, b.Anchors, b.Tallies, b.Losses = b.Logs[:0], b.Anchors[:0], b.Tallies[:0], b.Losses[:0]
	b.Results = b.Results[:0]
}

func (b *Batch) empty() bool {
	return len(b.Work)+len(b.Regions)+len(b.Notes)+len(b.Memory)+
		len(b.Logs)+len(b.Anchors)+len(b.Tallies)+len(b.Losses) == 0
}

// Sink takes batches, from one goroutine at a time. It must not change them.
type Sink interface {
	Consume(*Batch)
}

// SinkFunc makes a function a [Sink].
type SinkFunc func(*Batch)

// Consume calls f.
func (f SinkFunc) Consume(b *Batch) { f(b) }

// Sinks hands each batch to each of its sinks, in order.
type Sinks []Sink

// Consume implements [Sink].
func (s Sinks) Consume(b *Batch) {
	for _, sink := range s {
		sink.Consume(b)
	}
}
