package gpulog

// The fixed-size records below are laid out as they are in a frame, with no pointers and no
// implicit padding. gpulog/format.h has their C twins. Times are Unix nanoseconds.

// Work is one stretch of work on a device: a kernel, a copy, or a launch of a graph.
type Work struct {
	Start, End        int64
	Queued, Submitted int64  // OpenCL only
	Bytes             uint64 // of a copy or a memset
	Region            uint64 // the region that launched it, or 0
	Name              uint32 // for [Process.Name]
	Graph             uint32 // the graph that it is, or is a node of, or 0
	Correlation       uint32 // the same for all nodes of one graph launch
	Launch            uint32 // the low bits of the grid id
	Context, Stream   uint32
	Shared            uint32 // bytes of shared memory for each block
	// Count is the number of launches that the record stands for: 1, more when Folded or
	// modeled, and 0 when it continues a graph launch that an earlier batch began.
	Count     uint32
	Grid      [3]uint32
	Block     [3]uint16
	Registers uint16
	Kind      WorkKind
	Flags     WorkFlags
	Device    uint8
	Direction Direction
}

// Duration returns the record's length in nanoseconds.
func (w *Work) Duration() int64 { return w.End - w.Start }

// WorkKind says what a [Work] record is.
type WorkKind uint8

// The kinds of work. Those from Modeled on are QUDA's cached timings, and not measurements.
const (
	Kernel WorkKind = iota
	Copy
	Graph
	Modeled      // a row of a profile
	ModeledAsync // a row of an async profile
	ModeledTrace // a row of a trace
	Tuned        // a row of a tune cache
	WorkKinds    // the number of kinds
)

func (k WorkKind) String() string {
	return word(k, "kernel", "copy", "graph", "quda_profile", "quda_async", "quda_trace", "quda_tuned")
}

// WorkFlags qualify a [Work] record.
type WorkFlags uint8

const (
	// Sampled marks a graph's node that was traced for only a share of the graph's launches.
	Sampled WorkFlags = 1 << iota
	// Untimed marks a launch whose times never came. Start and End are equal.
	Untimed
	// Folded marks the sum of Count launches. Only the differences between its times have a meaning.
	Folded
	// Derived marks a graph launch that the reader put together from its nodes.
	Derived
	// Split marks a graph launch whose nodes all count as kernels in their own right.
	Split
)

// Direction says between which kinds of memory a copy went.
type Direction uint8

// The directions of a copy.
const (
	OtherDirection Direction = iota
	HostToDevice
	DeviceToHost
	DeviceToDevice
	HostToHost
	PeerToPeer
	Memset
	Directions // the number of directions
)

func (d Direction) String() string {
	return word(d, "other", "host_to_device", "device_to_host", "device_to_device", "host_to_host", "peer_to_peer", "memset")
}

// Region is a named stretch of a program: a meter, an NVTX range or an OpenCL profile.
type Region struct {
	ID, Parent        uint64
	Start, End        int64
	Queued, Submitted int64 // of an OpenCL profile's first command
	DeviceTime        int64
	Step              int64
	Energy            [3]float64 // joules, in the order of [EnergyDomains]
	Trace             [16]byte   // of the caller's traceparent, or zero
	Span              [8]byte
	Name              uint32
	Thread            uint32
	Count             uint32 // 1, or more when RegionFolded
	Flags             RegionFlags
}

// EnergyDomains names the entries of [Region.Energy].
var EnergyDomains = [3]string{"gpu", "cpu", "dram"}

// RegionFlags say which fields of a [Region] hold a reading.
type RegionFlags uint32

// The flags of a region. The flag of energy domain i is HasEnergy << i.
const (
	HasHostTime RegionFlags = 1 << iota
	HasDeviceTime
	HasStep
	RegionOpen // announces a region inside a caller's trace; its reading follows when it ends
	RegionFolded
	HasEnergy
)

// The top bits of a region's ID pass to the regions inside it, so a kernel's record shows them.
const (
	InTrace        uint64 = 1 << 63 // it lies inside a region that has a traceparent
	InSampledTrace uint64 = 1 << 62 // and the caller sampled that trace
)

// Note is one attribute of a region.
type Note struct {
	Region     uint64
	Key, Value string
}

// Memory is how much of one kind of memory a process held from Time on.
type Memory struct {
	Time        int64
	Bytes, Peak uint64
	Kind        MemoryKind
	Device      uint8 // for DeviceMemory
	PeakOnly    uint8 // 1 if Bytes is not known
	_           [5]byte
}

// MemoryKind says what a [Memory] record counts.
type MemoryKind uint8

// The kinds of memory.
const (
	DeviceMemory MemoryKind = iota
	PinnedMemory
	MappedMemory
	HostMemory
	MemoryKinds // the number of kinds
)

func (k MemoryKind) String() string { return word(k, "device", "pinned", "mapped", "host") }

// Anchor ties a device's own clock to the clock of its [Work] records:
// the device read DeviceTime at some moment from Start to End.
type Anchor struct {
	DeviceTime int64
	Start, End int64
	Segment    uint32
	_          uint32
}

// Tally is what a site logged after a recording reached its size cap.
type Tally struct {
	Site      uint64
	Records   uint64
	NonFinite uint64
	Value     float64 // a counter's sum, or a gauge's last value
}

// Loss counts input that never became records.
type Loss struct {
	Records uint64
	Bytes   uint64
	Reason  Reason
	_       [7]byte
}

// Reason says why input was lost.
type Reason uint8

// The reasons for a loss. Producers count those before Damaged, and readers the rest.
const (
	RingFull       Reason = iota
	TooLarge              // a record past the size limit
	DictionaryFull        // no room to register the site
	Tracer                // CUPTI or OpenCL lost it, or a pool was empty
	Damaged               // an unfinished or corrupt stretch; each counts as one record
	UnknownSite           // its site's entry never came
	UnknownKind           // a frame of a kind that this version does not know; each counts as one record
	Reasons               // the number of reasons
)

func (r Reason) String() string {
	return word(r, "ring_full", "too_large", "dictionary_full", "tracer", "damaged", "unknown_site", "unknown_kind")
}

func word[T ~uint8](i T, words ...string) string {
	if int(i) < len(words) {
		return words[i]
	}
	return "unknown"
}
