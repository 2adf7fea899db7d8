package gpulog

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// RegionTime is the time of a batch's work that was launched inside the regions of one name, or inside regions within
// those. A reader makes it. Regions that have a device time of their own get none.
type RegionTime struct {
	Nanoseconds int64
	Name        uint32 `gpulog:"name"`
	Estimated   uint8  // 1 if it comes from samples
	_           [3]byte
}

var regionTimeRules = rules[RegionTime]{
	valid:            (*RegionTime).valid,
	fold:             foldRegionTimes,
	pooled:           true,
	onlyInRecordings: true,
}

func (r *RegionTime) valid(*Process) bool { return r.Nanoseconds >= 0 && r.Name < MaxNames }

func foldRegionTimes(t *totals, times []RegionTime, _ *Process) {
	sums := indexOf[RegionTime](t, &t.RegionTimes)
	for _, r := range times {
		key := RegionTime{Name: t.from.name(r.Name), Estimated: r.Estimated}
		sums.at(key, key).Nanoseconds += r.Nanoseconds
	}
}

// nestedTimes sums the time of launches by the two ids that name the regions around each. See [RegionNameShift].
// Its zero value is ready, and takes no memory while no work is in a region.
type nestedTimes struct{ byName, byList map[uint32]int64 }

// take gives some nanoseconds to the regions that a launch names, and leaves only the innermost one's id in it.
func (t *nestedTimes) take(w *Work, nanoseconds int64) {
	name := uint32(w.Region>>RegionNameShift) % MaxNames
	list := uint32(w.Region>>RegionListShift) % MaxNames
	if name == 0 {
		return
	}
	w.Region &= InTrace | InSampledTrace | (1<<RegionListShift - 1)

	if t.byName == nil {
		t.byName = map[uint32]int64{}
		t.byList = map[uint32]int64{}
	}
	t.byName[name] += nanoseconds
	t.byList[list] += nanoseconds
}

func (t *nestedTimes) appendTo(b *Batch, estimated uint8) {
	if t.byName == nil {
		return
	}
	for list, nanoseconds := range t.byList {
		for _, name := range b.Process.nameList(list) {
			t.byName[name] += nanoseconds
		}
	}
	for _, name := range slices.Sorted(maps.Keys(t.byName)) {
		if nanoseconds := t.byName[name]; nanoseconds > 0 {
			b.RegionTimes = append(b.RegionTimes, RegionTime{Nanoseconds: nanoseconds, Name: name, Estimated: estimated})
		}
	}
}

// addRegionTimes turns the names in the regions of a batch's work and samples into its RegionTimes. A recording of the
// batch has only the latter, so its reader does not add them again.
func (b *Batch) addRegionTimes() {
	var measured, estimated nestedTimes
	for i := range b.Work {
		w := &b.Work[i]
		switch {
		case w.Region == 0:
		case w.isGraphNode(): // its time is in the record of the graph's launch
			measured.take(w, 0)
		default:
			measured.take(w, w.Duration())
		}
	}
	for i := range b.Samples {
		s := &b.Samples[i]
		estimated.take(&s.Work, s.Nanoseconds())
	}

	measured.appendTo(b, 0)
	estimated.appendTo(b, 1)
}

// maxNesting is how deep regions nest on one thread.
const maxNesting = 64

// nameList returns the ids in a name such as "4/9/12/". It stops at anything else.
func (p *Process) nameList(id uint32) (names []uint32) {
	for field := range strings.SplitSeq(p.Name(id), "/") {
		name, err := strconv.ParseUint(field, 10, 16)
		if err != nil || len(names) == maxNesting {
			break
		}
		names = append(names, uint32(name))
	}
	return names
}
