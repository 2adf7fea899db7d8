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

// nesting is the part of a launch's region that names all the regions around it. See [RegionNameShift].
type nesting struct{ newest, list uint16 }

// takeNesting leaves only the region's id in w. It reports false if that is all there was.
func (w *Work) takeNesting() (nesting, bool) {
	const idBits = InTrace | InSampledTrace | (1<<RegionListShift - 1)
	n := nesting{newest: uint16(w.Region >> RegionNameShift), list: uint16(w.Region >> RegionListShift)}
	if n.newest == 0 {
		return nesting{}, false
	}
	w.Region &= idBits
	return n, true
}

// timeByNesting sums nanoseconds. Its zero value is ready, and takes no memory while no work is in a region.
type timeByNesting map[nesting]int64

func (t *timeByNesting) add(n nesting, nanoseconds int64) {
	if *t == nil {
		*t = timeByNesting{}
	}
	(*t)[n] += nanoseconds
}

// addRegionTimes turns the nestings of a batch's work and samples into its RegionTimes. A recording of the batch has
// only the latter, so its reader does not add them again.
func (b *Batch) addRegionTimes() {
	var measured, estimated timeByNesting
	for i := range b.Work {
		w := &b.Work[i]
		if w.Region == 0 {
			continue
		}
		n, isNested := w.takeNesting()
		if isNested && !w.isGraphNode() { // the graph's launch has a record too
			measured.add(n, w.Duration())
		}
	}
	for i := range b.Samples {
		s := &b.Samples[i]
		if n, isNested := s.Work.takeNesting(); isNested {
			estimated.add(n, s.Nanoseconds())
		}
	}

	b.appendRegionTimes(measured, 0)
	b.appendRegionTimes(estimated, 1)
}

func (b *Batch) appendRegionTimes(times timeByNesting, estimated uint8) {
	if len(times) == 0 {
		return
	}
	byName := map[uint16]int64{}
	for n, nanoseconds := range times {
		byName[n.newest] += nanoseconds
		for _, name := range b.Process.nameList(n.list) {
			byName[name] += nanoseconds
		}
	}

	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if nanoseconds := byName[name]; nanoseconds > 0 {
			b.RegionTimes = append(b.RegionTimes, RegionTime{Nanoseconds: nanoseconds, Name: uint32(name), Estimated: estimated})
		}
	}
}

// maxNesting is how deep regions nest on one thread.
const maxNesting = 64

// nameList returns the ids in a name such as "4/9/12/". It stops at anything else.
func (p *Process) nameList(id uint16) (names []uint16) {
	for field := range strings.SplitSeq(p.Name(uint32(id)), "/") {
		name, err := strconv.ParseUint(field, 10, 16)
		if err != nil || len(names) == maxNesting {
			break
		}
		names = append(names, uint16(name))
	}
	return names
}
