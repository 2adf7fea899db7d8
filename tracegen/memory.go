package tracegen

import (
	"fmt"
	"slices"
)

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
	unseen  unseen
	scratch []uint64 // for touchedUnits
}

type traffic struct {
	requestedBytes int // of global memory
	sectors        int
	leastSectors   int // if each warp's bytes lay side by side
	sharedRequests int // one for each warp's access to shared memory
	leastPasses    int // through the banks
	bankConflicts  int
}

func (t *traffic) add(other traffic) {
	t.requestedBytes += other.requestedBytes
	t.sectors += other.sectors
	t.leastSectors += other.leastSectors
	t.sharedRequests += other.sharedRequests
	t.leastPasses += other.leastPasses
	t.bankConflicts += other.bankConflicts
}

func (*memory) Name() string { return "memory" }

func (m *memory) Initialize(*Launch) { *m = memory{scratch: m.scratch} }

func (m *memory) Event(e *Event) {
	m.unseen.note(e)
	if !e.isAccess() {
		return
	}
	caused := m.trafficOf(e.Threads)
	for _, total := range m.sites.launchAndSite(e.Site) {
		total.add(caused)
	}
}

// Finish leaves out the whole launch's figures for a space in which some accesses went unseen.
func (m *memory) Finish(r *Report) {
	sawGlobal := m.unseen.names(globalAccesses) == ""
	sawShared := m.unseen.names(sharedAccesses) == ""
	for site, t := range m.sites.all {
		if t.sectors > 0 && (site != wholeLaunch || sawGlobal) {
			t.reportGlobal(r, site)
		}
		if t.sharedRequests > 0 && (site != wholeLaunch || sawShared) {
			t.reportShared(r, site)
		}
	}
}

// wasteful is how many times the least cost a site must take to get a finding.
const wasteful = 2

func (t *traffic) reportGlobal(r *Report, site string) {
	r.Count("requested_bytes", site, t.requestedBytes)
	r.Count("sectors", site, t.sectors)
	r.ratio("efficiency", site, t.requestedBytes, t.sectors*sectorBytes)

	if site != wholeLaunch && t.sectors >= wasteful*t.leastSectors {
		const finding = "uncoalesced accesses to global memory at %s: they touch %d sectors of 32 bytes, where %d would do"
		r.Finding("excess_sectors", site, t.sectors-t.leastSectors, fmt.Sprintf(finding, site, t.sectors, t.leastSectors))
	}
}

func (t *traffic) reportShared(r *Report, site string) {
	r.Count("shared_requests", site, t.sharedRequests)

	passes := t.leastPasses + t.bankConflicts
	if site == wholeLaunch || passes < wasteful*t.leastPasses {
		r.Count("bank_conflicts", site, t.bankConflicts)
		return
	}
	const finding = "bank conflicts in shared memory at %s: the accesses take %d passes, where %d would do"
	r.Finding("bank_conflicts", site, t.bankConflicts, fmt.Sprintf(finding, site, passes, t.leastPasses))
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
	caused.leastSectors = min(caused.sectors, (caused.requestedBytes+sectorBytes-1)/sectorBytes)
	if caused.sharedRequests > 0 {
		caused.leastPasses, caused.bankConflicts = m.bankConflicts(threads)
	}
	return caused
}

// bankConflicts counts the passes that one warp's access must take, and those that it takes beyond them.
// The banks serve 128 bytes in a pass, so wide accesses go in groups of half or a quarter of a warp.
func (m *memory) bankConflicts(threads []Thread) (least, conflicts int) {
	threadsInPass := banks * bankBytes / threads[0].Bytes
	groupSize := uint32(min(max(threadsInPass, 1), warpSize))

	for len(threads) > 0 {
		group := firstGroup(threads, groupSize)
		least++
		conflicts += max(0, m.passes(group)-1)
		threads = threads[len(group):]
	}
	return least, conflicts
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
