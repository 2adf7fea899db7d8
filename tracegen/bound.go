package tracegen

import "fmt"

// bound says whether a kernel is bound by compute or by memory, from its FLOPs and bytes and the device's peaks.
// A sector counts once for each thread block that reads it and once for each that writes it,
// as if caches served the rest.
type bound struct {
	Base
	launch     *Launch
	fp32, fp64 int                    // FLOPs
	knowsFlops bool                   // some probe has counted FLOPs, even if it found none
	sectors    int                    // each once for each use
	used       map[sectorGroup]uint64 // by the present block: a bit for each sector
	uncounted  string                 // names instructions whose work no probe counts
	scratch    []uint64               // for touchedUnits
}

// sectorGroup stands for the loads, or for the other accesses, of sectorsInGroup adjacent sectors.
type sectorGroup struct {
	number uint64
	isLoad bool
}

const (
	sectorsInGroup = 64
	groupBytes     = 56 // in a map
)

func (*bound) Name() string { return "bound" }

func (b *bound) Initialize(l *Launch) { *b = bound{launch: l} }

func (b *bound) startBlock() { b.used = map[sectorGroup]uint64{} }

func (b *bound) bytes() int { return len(b.used) * groupBytes }

func (b *bound) Event(e *Event) {
	switch {
	case e.Kind == Opaque:
		b.uncounted = e.Name
	case e.Kind == Flops:
		b.knowsFlops = true
		for _, t := range e.Threads {
			b.fp32 += int(uint32(t.Value))
		}
	case e.Mix["tensor"] > 0:
		b.uncounted = "tensor instructions"
	case e.Mix != nil:
		b.knowsFlops = true
		b.fp32 += e.Mix[mixFlops] * len(e.Threads)
		b.fp64 += e.Mix[mixFlops64] * len(e.Threads)
	case e.isAccess():
		b.scratch = touchedUnits(b.scratch, e.Threads, Global, sectorBytes)
		for _, sector := range b.scratch {
			b.use(sector, e.Kind == Load)
		}
	}
}

func (b *bound) use(sector uint64, isLoad bool) {
	group := sectorGroup{number: sector / sectorsInGroup, isLoad: isLoad}
	bit := uint64(1) << (sector % sectorsInGroup)
	if b.used[group]&bit == 0 {
		b.used[group] |= bit
		b.sectors++
	}
}

func (b *bound) Finish(r *Report) {
	if !b.knowsFlops || b.sectors == 0 {
		return
	}
	if b.uncounted != "" {
		r.noVerdict("the work of " + b.uncounted + " is not counted")
		return
	}

	flops := b.fp32 + b.fp64
	bytes := b.sectors * sectorBytes
	r.Count("flops", wholeLaunch, flops)
	r.Count("bytes", wholeLaunch, bytes)
	r.ratio("flops_per_byte", wholeLaunch, flops, bytes)

	peak, known := peaksOf(b.launch.Device)
	if !known {
		r.noVerdict("the device's peaks are not known")
		return
	}
	computeSeconds := float64(b.fp32)/peak.fp32 + float64(b.fp64)/peak.fp64
	memorySeconds := float64(bytes) / peak.bandwidth
	ratio := computeSeconds / memorySeconds
	r.Value("compute_to_memory_time", wholeLaunch, ratio)

	limit := "memory"
	if ratio > 1 {
		limit = "compute"
	}
	const verdict = "bound by %s: at the device's peaks its arithmetic takes %.2g times as long as its memory traffic"
	r.Finding(limit+"_bound", wholeLaunch, 1, fmt.Sprintf(verdict, limit, ratio))
}
