package tracegen

import "fmt"

// bound says whether a kernel is bound by compute or by memory, from its FLOPs and bytes and the device's peaks.
// A sector counts once for each thread block that reads it and once for each that writes it,
// as if caches served the rest.
type bound struct {
	Base
	launch          *Launch
	done            arithmetic
	knowsFlops      bool                   // some probe has counted FLOPs, even if it found none
	isAutomatic     bool                   // so the probes have seen every instruction
	sectors         int                    // each once for each use
	used            map[sectorGroup]uint64 // by the present block: a bit for each sector
	usesTensorCores bool
	unseen          unseen
	scratch         []uint64 // for touchedUnits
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
		b.unseen.note(e)
	case e.Kind == Flops:
		b.knowsFlops = true
		b.done.addFlops(e)
		for _, t := range e.Threads {
			b.done.fp32 += int(uint32(t.Value))
		}
	case e.Mix != nil:
		b.knowsFlops = true
		b.isAutomatic = true
		b.usesTensorCores = b.usesTensorCores || e.Mix["tensor"] > 0
		b.done.addBlock(e)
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
	seesMemory := b.isAutomatic || b.sectors > 0
	if !b.knowsFlops || !seesMemory {
		return
	}
	if b.usesTensorCores {
		r.noVerdict("the work of tensor cores is not counted")
		return
	}
	if b.unseen.withholds(r, work, globalAccesses) {
		return
	}

	flops := b.done.flops()
	bytes := b.sectors * sectorBytes
	r.Count("flops", wholeLaunch, flops)
	r.Count("bytes", wholeLaunch, bytes)
	r.ratio("flops_per_byte", wholeLaunch, flops, bytes)

	peak, known := peaksOf(b.launch.Device)
	switch {
	case bytes == 0 && flops == 0:
		r.noVerdict("the probed blocks do no floating-point arithmetic, and touch no global memory")
	case bytes == 0:
		const verdict = "bound by compute: the probed blocks do floating-point arithmetic, and touch no global memory"
		r.Finding("compute_bound", wholeLaunch, 1, verdict)
	case !known:
		r.noVerdict("the device's peaks are not known")
	default:
		b.compare(r, peak, float64(bytes)/peak.bandwidth)
	}
}

// compare gives a verdict only if the FLOPs alone outlast the memory traffic, or if not even all instructions do.
func (b *bound) compare(r *Report, peak peaks, memorySeconds float64) {
	ratio := b.done.flopSeconds(peak) / memorySeconds
	r.Value("compute_to_memory_time", wholeLaunch, ratio)

	comparison := "it does no floating-point arithmetic"
	if ratio > 0 {
		comparison = "at the device's peaks its floating-point arithmetic takes " + asLongAs(ratio) + " its memory traffic"
	}

	switch {
	case ratio > 1:
		r.Finding("compute_bound", wholeLaunch, 1, "bound by compute: "+comparison)
	case b.done.instructionSeconds(peak) > memorySeconds:
		r.noVerdict(comparison + ", but its instructions as a whole may outlast the memory traffic")
	default:
		r.Finding("memory_bound", wholeLaunch, 1, "bound by memory: "+comparison)
	}
}

// asLongAs puts a ratio of times in words.
func asLongAs(ratio float64) string {
	switch {
	case ratio < 0.01:
		return "under 1% as long as"
	case ratio <= 1:
		return fmt.Sprintf("%.0f%% as long as", 100*ratio)
	case ratio < 10:
		return fmt.Sprintf("%.1f times as long as", ratio)
	}
	return fmt.Sprintf("%.0f times as long as", ratio)
}
