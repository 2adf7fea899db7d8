package tracegen

import "slices"

// Global memory moves in sectors. Shared memory is in banks, each of which serves one word in a pass.
const (
	sectorBytes = 32
	banks       = 32
	bankBytes   = 4
)

// memory compares the bytes that threads ask of global memory with the sectors that have to move,
// and counts the extra passes that bank conflicts cost in shared memory.
type memory struct {
	Base
	sites   bySite[traffic]
	scratch []uint64 // for touchedUnits
}

type traffic struct {
	requestedBytes int // of global memory
	sectors        int
	sharedRequests int // one for each warp's access to shared memory
	bankConflicts  int
}

func (t *traffic) add(other traffic) {
	t.requestedBytes += other.requestedBytes
	t.sectors += other.sectors
	t.sharedRequests += other.sharedRequests
	t.bankConflicts += other.bankConflicts
}

func (*memory) Name() string { return "memory" }

func (m *memory) Initialize(*Launch) { m.sites = bySite[traffic]{} }

func (m *memory) Event(e *Event) {
	if !e.isAccess() {
		return
	}
	caused := m.trafficOf(e.Threads)
	for _, total := range m.sites.launchAndSite(e.Site) {
		total.add(caused)
	}
}

func (m *memory) Finish(r *Report) {
	for site, t := range m.sites.all {
		if t.sectors > 0 {
			r.Count("requested_bytes", site, t.requestedBytes)
			r.Count("sectors", site, t.sectors)
			r.ratio("efficiency", site, t.requestedBytes, t.sectors*sectorBytes)
		}
		if t.sharedRequests > 0 {
			r.Count("shared_requests", site, t.sharedRequests)
			r.Count("bank_conflicts", site, t.bankConflicts)
		}
	}
}

// trafficOf measures one warp's access.
func (m *memory) trafficOf(threads []Thread) traffic {
	var caused traffic
	for _, t := range threads {
		switch t.Space {
		case Global:
			caused.requestedBytes += int(t.Bytes)
		case Shared:
			caused.sharedRequests = 1
		}
	}

	m.scratch = touchedUnits(m.scratch, threads, Global, sectorBytes)
	caused.sectors = len(m.scratch)
	if caused.sharedRequests > 0 {
		caused.bankConflicts = m.bankConflicts(threads)
	}
	return caused
}

// bankConflicts counts the passes that one warp's access takes beyond those that it must.
// The banks serve 128 bytes in a pass, so wide accesses go in groups of half or a quarter of a warp.
func (m *memory) bankConflicts(threads []Thread) int {
	threadsInPass := banks * bankBytes / threads[0].Bytes
	groupSize := uint32(min(max(threadsInPass, 1), warpSize))

	conflicts := 0
	for len(threads) > 0 {
		group := firstGroup(threads, groupSize)
		conflicts += max(0, m.passes(group)-1)
		threads = threads[len(group):]
	}
	return conflicts
}

// firstGroup returns the threads that are in the same group as the first.
func firstGroup(threads []Thread, groupSize uint32) []Thread {
	group := threads[0].Index / groupSize
	for i, t := range threads {
		if t.Index/groupSize != group {
			return threads[:i]
		}
	}
	return threads
}

// passes returns the most words that threads want of any one bank. Threads that want the same word share it.
func (m *memory) passes(threads []Thread) int {
	var wordsInBank [banks]int
	m.scratch = touchedUnits(m.scratch, threads, Shared, bankBytes)
	for _, word := range m.scratch {
		wordsInBank[word%banks]++
	}
	return slices.Max(wordsInBank[:])
}

// touchedUnits divides a space into units of unitBytes, and returns the numbers of those that the threads' accesses
// touch, each once. It reuses the memory of scratch.
func touchedUnits(scratch []uint64, threads []Thread, space Space, unitBytes uint64) []uint64 {
	units := scratch[:0]
	for _, t := range threads {
		if t.Space != space {
			continue
		}
		first := t.Value / unitBytes
		lastByte := t.Value%unitBytes + t.Bytes - 1 // counted from the first unit's start
		for i := range lastByte/unitBytes + 1 {
			units = append(units, first+i)
		}
	}
	slices.Sort(units)
	return slices.Compact(units)
}
