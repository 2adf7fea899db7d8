package gpulog

import "github.com/gpuexporter/gpu-exporter/internal/frames"

// Work is one stretch of work on a device: a kernel, a copy, or a launch of a graph.
type Work struct {
	Start, End        int64  `gpulog:"time"`
	Queued, Submitted int64  `gpulog:"time"` // OpenCL only
	Bytes             uint64 // of a copy or a memset
	Region            uint64 // the region that launched it, or 0
	Name              uint32 `gpulog:"name"`
	Graph             uint32 // the graph that it is, or is a node of, or 0
	Correlation       uint32 // the same for all nodes of one graph launch
	Launch            uint32 // the low bits of the grid id; but see Estimated
	Context, Stream   uint32
	Shared            uint32 // bytes of shared memory for each block
	// Count is the number of launches that the record stands for: 1, more when it is folded or modeled, and 0 when it
	// continues a graph launch that an earlier batch began.
	Count     uint32
	Grid      [3]uint32
	Block     [3]uint16
	Registers uint16 // for each thread
	Kind      WorkKind
	Flags     WorkFlags
	Device    uint8
	Direction Direction // of a copy
	// Stack is the one that launched it, or for a graph's node the one that was captured; 0 if that is not known.
	Stack    uint32 `gpulog:"stack"`
	Pageable uint8  // 1 for a copy from or to memory on the host that is not pinned
	_        [3]byte
}

// Duration returns the record's length in nanoseconds.
func (w *Work) Duration() int64 { return w.End - w.Start }

// MeanSeconds returns the mean length of the launches that the record stands for.
func (w *Work) MeanSeconds() float64 { return meanSeconds(w.Duration(), w.Count) }

// UntimedLaunches returns how many launches the record says have no time. Unless it is Estimated, that is its count.
func (w *Work) UntimedLaunches() uint32 {
	switch w.Flags & (Untimed | Estimated) {
	case Untimed:
		return w.Count
	case Untimed | Estimated:
		return w.Launch
	}
	return 0
}

// WorkKind says what a [Work] record is.
type WorkKind uint8

// The kinds of work.
const (
	Kernel WorkKind = iota
	Copy
	Graph
	Modeled      // a row of a QUDA profile
	ModeledAsync // a row of a QUDA async profile
	ModeledTrace // a row of a QUDA trace
	Tuned        // a row of a QUDA tune cache
	workKinds
)

func (k WorkKind) String() string {
	return codeName(k, "kernel", "copy", "graph", "quda_profile", "quda_async", "quda_trace", "quda_tuned")
}

// FromQUDA reports whether the work is a row of one of QUDA's files. Its time is then a cached timing from tuning, and
// not a measurement of this run.
func (k WorkKind) FromQUDA() bool {
	switch k {
	case Modeled, ModeledAsync, ModeledTrace, Tuned:
		return true
	}
	return false
}

// WorkFlags qualify a [Work] record.
type WorkFlags uint8

// The flags of work.
const (
	// SampledNode marks a graph's node that was traced for only a share of the graph's launches.
	SampledNode WorkFlags = 1 << iota
	// Untimed marks a launch whose times never came. Its start and end are equal.
	Untimed
	// Folded marks the sum of several launches. Only the differences between its times have a meaning.
	Folded
	// Derived marks a graph launch that the reader put together from its nodes.
	Derived
	// Split marks a graph launch whose nodes all count as kernels in their own right.
	Split
	// Alike marks a folded record whose launches all lie in one bucket of a histogram, so their mean stands for each.
	Alike
	// BusyApart marks a folded record whose busy time is in the recording's busy records.
	BusyApart
	// Estimated marks a folded record that a reader made under light timers. Its count and bytes are exact and new. Its
	// duration is time newly credited from samples, which may be that of earlier launches, so either can be 0. One that
	// is also Untimed comes when the process has ended, and has no count: its launch field says how many of the
	// launches that earlier records counted were never given any time.
	Estimated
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
	directions
)

func (d Direction) String() string {
	return codeName(d,
		"other", "host_to_device", "device_to_host", "device_to_device", "host_to_host", "peer_to_peer", "memset")
}

var workRules = rules[Work]{
	valid:    (*Work).valid,
	allValid: allValidWork,
	fold:     foldWork,
	pooled:   true,
	encode:   encodeWork,
}

func (w *Work) valid(*Process) bool {
	hasKnownCodes := w.Kind < workKinds && w.Direction < directions
	return w.Start >= 0 && w.End >= w.Start && hasKnownCodes && w.Name < MaxNames && w.Stack < MaxStacks
}

func allValidWork(work []Work, p *Process) bool {
	for i := range work {
		if !work[i].valid(p) {
			return false
		}
	}
	return true
}

// workKey is what the launches of one sum have in common. It has no padding, so a map hashes it in one step.
type workKey struct {
	name, graph uint32
	bucket      int32
	stack       uint16
	pageable    uint16
	kind        WorkKind
	flags       WorkFlags
	device      uint8
	direction   Direction
}

func foldWork(t *totals, work []Work, _ *Process) {
	sums := indexOf[workKey](t, &t.Work)
	for i := range work {
		w := &work[i]
		key := t.workKey(w)
		sum := sums.find(key)
		if sum == nil {
			key = key.within(t.room)
			sum = sums.at(key, key.emptySum(w))
		}

		sum.End += w.Duration()
		sum.Queued -= waited(w.Queued, w.Start)
		sum.Submitted -= waited(w.Submitted, w.Start)
		sum.Bytes += w.Bytes
		sum.Count += w.Count
		if w.Flags&Estimated != 0 {
			sum.Launch += w.UntimedLaunches()
		}
		sums.restartIfFull(key, max(sum.Count, sum.Launch))
	}
}

func (t *totals) workKey(w *Work) workKey {
	key := workKey{
		name:      t.from.name(w.Name),
		graph:     w.Graph,
		stack:     uint16(t.from.stack(w.Stack)),
		pageable:  uint16(w.Pageable),
		kind:      w.Kind,
		flags:     (w.Flags &^ Alike) | Folded,
		device:    t.from.device(w.Device),
		direction: w.Direction,
	}
	if t.from.busyApart {
		key.flags |= BusyApart
	}

	inHistogram := w.Kind == Kernel && w.Flags&(SampledNode|Untimed) == 0
	oneLength := w.Flags&Alike != 0 || w.Flags&Folded == 0 && w.Count == 1
	if inHistogram && oneLength {
		key.flags |= Alike
		key.bucket = bucketOf(w.MeanSeconds())
	}
	return key
}

// within returns the key of a new sum, without the detail for which there is no room.
func (k workKey) within(r *room) workKey {
	whole := k
	if r.left < forBuckets {
		k.bucket = 0
		k.stack = 0
		k.flags &^= Alike
		if k.kind != Graph {
			k.graph = 0
		}
	}
	if r.left < forNames {
		k.graph = 0
	}
	if k != whole {
		r.shed++
	}
	return k
}

// emptySum returns a sum of no launches. It has the shape of its first, for the kernel's occupancy.
func (k workKey) emptySum(first *Work) Work {
	return Work{
		Name:      k.name,
		Graph:     k.graph,
		Kind:      k.kind,
		Flags:     k.flags,
		Device:    k.device,
		Direction: k.direction,
		Stack:     uint32(k.stack),
		Pageable:  uint8(k.pageable),
		Block:     first.Block,
		Registers: first.Registers,
		Shared:    first.Shared,
	}
}

// encodeWork leaves out the graph launches that a reader appended, because the next reader derives them again.
// A folded one stays, since its nodes are folded too.
func encodeWork(e *encoder, number frames.Kind, work []Work) {
	end := len(work)
	for end > 0 && work[end-1].Flags&(Derived|Folded) == Derived {
		end--
	}
	encodeArray(e, number, work[:end])
}
