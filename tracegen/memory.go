package tracegen

import "slices"

const (
	sectorBytes = 32
	banks       = 32
	bankBytes   = 4
)

// memory compares the bytes that threads ask of global memory with the sectors that have to move,
// and counts the extra passes that bank conflicts cost in shared memory.
type memory struct {
	Base
	sites bySite[traffic]
	spare []uint64
}

type traffic struct{ asked, sectors, sharedRequests, conflicts int }

func (*memory) Name() string         { return "memory" }
func (m *memory) Initialize(*Launch) { m.sites = bySite[traffic]{} }

// units returns the different units of a size that some threads touch in one space, in buf.
func units(buf []uint64, threads []Thread, space Space, size uint64) []uint64 {
	buf = buf[:0]
	for _, t := range threads {
		for i := uint64(0); t.Space == space && i <= (t.Value%size+t.Bytes-1)/size; i++ {
			buf = append(buf, t.Value/size+i)
		}
	}
	slices.Sort(buf)
	return slices.Compact(buf)
}

func (m *memory) Event(e *Event) {
	if !e.IsAccess() {
		return
	}
	var t traffic
	for _, thread := range e.Threads {
		if thread.Space == Global {
			t.asked += int(thread.Bytes)
		} else if thread.Space == Shared {
			t.sharedRequests = 1
		}
	}
	m.spare = units(m.spare, e.Threads, Global, sectorBytes)
	if t.sectors = len(m.spare); t.sharedRequests > 0 {
		t.conflicts = m.conflicts(e.Threads)
	}
	for _, s := range m.sites.both(e.Site) {
		*s = traffic{s.asked + t.asked, s.sectors + t.sectors, s.sharedRequests + t.sharedRequests, s.conflicts + t.conflicts}
	}
}

// conflicts counts passes beyond the first. The banks serve 128 bytes in a pass, so wider accesses
// go half or a quarter of a warp at a time. Threads that want the same word share it.
func (m *memory) conflicts(threads []Thread) (n int) {
	group := uint32(max(1, min(warpSize, banks*bankBytes/threads[0].Bytes)))
	for len(threads) > 0 {
		end := slices.IndexFunc(threads, func(t Thread) bool { return t.Index/group != threads[0].Index/group })
		if end < 0 {
			end = len(threads)
		}
		var words [banks]int
		m.spare = units(m.spare, threads[:end], Shared, bankBytes)
		for _, word := range m.spare {
			words[word%banks]++
		}
		n, threads = n+max(0, slices.Max(words[:])-1), threads[end:]
	}
	return n
}

func (m *memory) Finish(r *Report) {
	for site, t := range m.sites.all {
		if t.sectors > 0 {
			r.Count("requested_bytes", site, t.asked)
			r.Count("sectors", site, t.sectors)
			r.Ratio("efficiency", site, t.asked, t.sectors*sectorBytes)
		}
		if t.sharedRequests > 0 {
			r.Count("shared_requests", site, t.sharedRequests)
			r.Count("bank_conflicts", site, t.conflicts)
		}
	}
}
