package gpulog

// Count is what one of a process's launch counters has gained. A reader turns counts into [Work] records, so no sink
// sees one.
type Count struct {
	Launches  uint64
	Bytes     uint64 // of copies
	Counter   uint32 // its id, from 1
	Name      uint32 `gpulog:"name"`
	Graph     uint32 // the graph that it counts, or 0
	Kind      WorkKind
	Device    uint8
	Direction Direction // of a copy
	Awaited   uint8     // 1 for launches under exact timers whose records had not come when the process ended
	Pageable  uint8     // as in work
	_         [7]byte
}

var countRules = rules[Count]{valid: (*Count).valid, fold: foldCounts, pooled: true}

func (c *Count) valid(*Process) bool {
	return c.Kind <= Graph && c.Direction < directions && c.Name < MaxNames && c.Launches <= maxCountLaunches
}

// The most launches in one Count, which no kernel has in a week, and in one of the Work records that it becomes.
const (
	maxCountLaunches = 1 << 36
	maxWorkLaunches  = 1<<31 - 1
)

// appendWork appends records with no time that hold the count's launches and bytes.
func (c *Count) appendWork(work []Work, flags WorkFlags) []Work {
	w := Work{
		Bytes:     c.Bytes,
		Name:      c.Name,
		Graph:     c.Graph,
		Kind:      c.Kind,
		Flags:     flags | Folded,
		Device:    c.Device,
		Direction: c.Direction,
		Pageable:  c.Pageable,
	}
	left := c.Launches
	for {
		w.Count = uint32(min(left, maxWorkLaunches))
		work = append(work, w)
		left -= uint64(w.Count)
		if left == 0 {
			return work
		}
		w.Bytes = 0
	}
}

// foldCounts keeps counts that have not been through a reader as launches with no time.
func foldCounts(t *totals, counts []Count, p *Process) {
	for i := range counts {
		foldWork(t, counts[i].appendWork(nil, Untimed), p)
	}
}
