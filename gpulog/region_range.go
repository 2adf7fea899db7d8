package gpulog

import "github.com/gpuexporter/gpu-exporter/internal/frames"

// Range is the short form of a [Region] that has only a host time, as an NVTX range does. A reader turns it into a
// Region, so no sink sees one.
type Range struct {
	ID, Parent uint64
	Start, End int64  `gpulog:"time"`
	Name       uint32 `gpulog:"name"`
	Thread     uint32
}

var rangeRules = rules[Range]{decode: decodeRanges, fold: foldRanges, pooled: true}

func (r *Range) region() Region {
	return Region{
		ID:     r.ID,
		Parent: r.Parent,
		Start:  r.Start,
		End:    r.End,
		Name:   r.Name,
		Thread: r.Thread,
		Count:  1,
		Flags:  HasHostTime,
	}
}

// decodeRanges adds the ranges to the batch's regions at once, so that both forms stay in the order of their ends.
func decodeRanges(a *arena, frame []uint64, p *Process) bool {
	ranges, ok := frames.ReadArray(a.Ranges, frames.Body(frame))
	for i := range ranges {
		region := ranges[i].region()
		if region.valid(p) {
			a.Regions = append(a.Regions, region)
		} else {
			a.lose(Loss{Records: 1, Reason: Damaged})
		}
	}
	a.Ranges = ranges[:0]
	return ok
}

func foldRanges(t *totals, ranges []Range, p *Process) {
	for i := range ranges {
		foldRegions(t, []Region{ranges[i].region()}, p)
	}
}
