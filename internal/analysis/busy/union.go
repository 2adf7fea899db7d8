package busy

import (
	"cmp"
	"slices"
	"sort"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// keptIntervals bounds the memory. Work that arrives after this many later intervals cannot be compared with what
// ran beside it, and counts in full.
const keptIntervals = 1 << 15

type interval struct{ start, end int64 }

func (v interval) length() int64 { return v.end - v.start }

// union measures the time that intervals cover. They may overlap, and arrive out of order.
type union struct {
	covered []interval // sorted, and none overlaps another
	late    []interval // began before the end of covered, and wait for settle to merge them in
	gained  int64      // since the last call of settle
	scratch []interval // kept so that merging does not allocate
}

func (u *union) addWork(w *gpulog.Work) {
	if w.Flags&gpulog.Folded != 0 { // a sum of launches has a length, but no place in time
		u.gained += w.Duration()
		return
	}
	u.add(interval{start: w.Start, end: w.End})
}

func (u *union) add(v interval) {
	last := len(u.covered) - 1
	if last >= 0 && v.start < u.covered[last].end {
		u.late = append(u.late, v)
		return
	}
	u.covered = append(u.covered, v)
	u.gained += v.length()
}

// settle returns how much the covered time has grown since the last call.
func (u *union) settle() int64 {
	if len(u.late) > 0 {
		u.mergeLate()
	}
	if n := len(u.covered); n > 2*keptIntervals {
		u.covered = slices.Delete(u.covered, 0, n-keptIntervals)
	}

	gained := u.gained
	u.gained = 0
	return gained
}

// mergeLate rebuilds the tail of covered that the late intervals can touch.
func (u *union) mergeLate() {
	late := u.late
	slices.SortFunc(late, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	untouched := sort.Search(len(u.covered), func(i int) bool { return u.covered[i].end >= late[0].start })

	u.scratch = append(u.scratch[:0], u.covered[untouched:]...)
	u.covered = u.covered[:untouched]
	for _, old := range u.scratch {
		for len(late) > 0 && late[0].start < old.start {
			u.extend(late[0])
			late = late[1:]
		}
		u.extend(old)
		u.gained -= old.length() // it was counted when it first came
	}
	for _, v := range late {
		u.extend(v)
	}
	u.late = u.late[:0]
}

// extend adds an interval that starts no earlier than any in covered.
func (u *union) extend(v interval) {
	last := len(u.covered) - 1
	if last < 0 || v.start > u.covered[last].end {
		u.covered = append(u.covered, v)
		u.gained += v.length()
	} else if v.end > u.covered[last].end {
		u.gained += v.end - u.covered[last].end
		u.covered[last].end = v.end
	}
}
