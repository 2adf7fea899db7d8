package tracegen

import "fmt"

// bound sets a kernel's FLOPs and bytes against the device's peaks. A sector counts once for each
// thread block that reads it and once for each that writes it, as if caches served the rest.
type bound struct {
	Base
	launch     *Launch
	fp32, fp64 int
	sectors    map[sectorUse]bool
	counted    bool // FLOPs, that is
	unseen     string
	spare      []uint64
}

type sectorUse struct {
	block  [3]uint32
	sector uint64
	loaded bool
}

func (*bound) Name() string           { return "bound" }
func (b *bound) Initialize(l *Launch) { *b = bound{launch: l, sectors: map[sectorUse]bool{}} }

func (b *bound) Event(e *Event) {
	switch {
	case e.Kind == Opaque:
		b.unseen = e.Name
	case e.Kind == Flops:
		b.counted = true
		for _, t := range e.Threads {
			b.fp32 += int(uint32(t.Value))
		}
	case e.Mix["tensor"] > 0:
		b.unseen = "tensor instructions"
	case e.Mix != nil:
		b.fp32, b.fp64, b.counted = b.fp32+e.Mix["flops"]*len(e.Threads), b.fp64+e.Mix["flops64"]*len(e.Threads), true
	case e.IsAccess():
		b.spare = units(b.spare, e.Threads, Global, sectorBytes)
		for _, sector := range b.spare {
			b.sectors[sectorUse{e.Block, sector, e.Kind == Load}] = true
		}
	}
}

func (b *bound) Finish(r *Report) {
	bytes := len(b.sectors) * sectorBytes
	p, known := peaksOf(b.launch.Device)
	switch {
	case !b.counted || bytes == 0:
		return
	case b.unseen != "":
		r.NoVerdict("the work of " + b.unseen + " is not counted")
		return
	}
	r.Count("flops", "", b.fp32+b.fp64)
	r.Count("bytes", "", bytes)
	r.Ratio("flops_per_byte", "", b.fp32+b.fp64, bytes)
	if !known {
		r.NoVerdict("the device's peaks are not known")
		return
	}
	ratio := (float64(b.fp32)/p.fp32 + float64(b.fp64)/p.fp64) / (float64(bytes) / p.bandwidth)
	r.Value("compute_to_memory_time", "", ratio)
	side := "memory"
	if ratio > 1 {
		side = "compute"
	}
	r.Finding(side+"_bound", "", 1, fmt.Sprintf("bound by %s: at the device's peaks its arithmetic takes %.2g times as long as its memory traffic", side, ratio))
}
