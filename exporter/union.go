package exporter

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// union measures the time that intervals cover. They may overlap, and come out of order.
type union struct {
	covered []interval // sorted and apart
	late    []interval // of this batch, to be merged into covered
	spare   []interval
	gained  int64
}

type interval struct{ start, end int64 }

// keptIntervals bounds the memory. Work that comes after this many later stretches of its device
// cannot be compared with what ran beside it, and counts in full.
const keptIntervals = 1 << 15

func (u *union) add(w *gpulog.Work) {
	switch n := len(u.covered); {
	case w.Flags&gpulog.Folded != 0:
		u.gained += w.End - w.Start
	case n == 0 || w.Start >= u.covered[n-1].end:
		u.covered, u.gained = append(u.covered, interval{w.Start, w.End}), u.gained+w.End-w.Start
	default:
		u.late = append(u.late, interval{w.Start, w.End})
	}
}

// settle returns how much the covered time has grown since the last call.
func (u *union) settle() (gained int64) {
	if len(u.late) > 0 {
		u.merge()
	}
	if n := len(u.covered); n > 2*keptIntervals {
		u.covered = slices.Delete(u.covered, 0, n-keptIntervals)
	}
	gained, u.gained = u.gained, 0
	return gained
}

func (u *union) merge() {
	slices.SortFunc(u.late, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	from := sort.Search(len(u.covered), func(i int) bool { return u.covered[i].end >= u.late[0].start })
	u.spare = append(u.spare[:0], u.covered[from:]...)
	old, late, out := u.spare, u.late, u.covered[:from]
	for len(old)+len(late) > 0 {
		var next interval
		if len(late) == 0 || len(old) > 0 && old[0].start <= late[0].start {
			next, old = old[0], old[1:]
			u.gained -= next.end - next.start
		} else {
			next, late = late[0], late[1:]
		}
		if last := len(out) - 1; last >= from && next.start <= out[last].end {
			u.gained += max(0, next.end-out[last].end)
			out[last].end = max(out[last].end, next.end)
		} else {
			out, u.gained = append(out, next), u.gained+next.end-next.start
		}
	}
	u.covered, u.late = out, u.late[:0]
}
