package gpulog

import (
	"math"
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog/internal/wire"
)

// maxListed is the most records of one stream. The last then stands for the rest, under the name "other".
const maxListed = 64

// listUnfinished adds to the batch the launches from a stream's progress up to its next marker.
func (p *pass) listUnfinished(t track, at position, now int64) {
	var list suspectList
	last := at.finished
	if forgotten := at.launched - min(at.launched, wire.TrackEntries); forgotten > last {
		list.add(Unfinished{}, forgotten-last)
		last = forgotten
	}

	var launchedAt int64
	for last < at.launched {
		last++
		entry := t.Entries[last%wire.TrackEntries].Load()
		what := p.describeCounter(uint16(entry))
		what.Stack = uint32(t.Stacks[last%wire.TrackEntries])
		list.add(what, 1)
		if micros := int64(entry >> wire.EntryTimeShift); micros != 0 {
			launchedAt = t.Epoch + (micros-1)*int64(time.Microsecond)
			break
		}
	}

	for _, u := range list {
		u.Time = now
		u.Since = t.Since.Load()
		u.Launched = launchedAt
		u.Stream = t.number
		u.Behind = uint32(at.launched - last)
		u.Device = uint8(t.Device.Load())
		u.State = at.state
		p.arena.Unfinished = append(p.arena.Unfinished, u)
	}
}

// suspectList has a record for each kernel, graph or direction of copies at each stack, in the order of their first
// launches.
type suspectList []Unfinished

func (l *suspectList) add(what Unfinished, launches uint64) {
	same := func(u Unfinished) bool {
		u.Launches = 0
		return u == what
	}
	if len(*l) >= maxListed-1 && !slices.ContainsFunc(*l, same) {
		what = Unfinished{}
	}
	place := slices.IndexFunc(*l, same)
	if place < 0 {
		place = len(*l)
		*l = append(*l, what)
	}
	(*l)[place].Launches += uint32(min(launches, math.MaxInt32))
}

// describeCounter says what a counter counts. For an id that the file lacks, that is a kernel named "other".
func (p *pass) describeCounter(id uint16) Unfinished {
	if id == 0 {
		return Unfinished{}
	}
	index := uint64(id) - 1
	for _, segment := range p.segments[hostSegment+1:] {
		counters := segment.FirstCounters(segment.Counters.Load())
		if index >= uint64(len(counters)) {
			index -= uint64(len(counters))
			continue
		}
		c := &counters[index]
		what := Unfinished{Name: c.Name, Graph: c.Graph, Kind: WorkKind(c.Kind), Direction: Direction(c.Direction)}
		if what.describesWork() {
			return what
		}
		break
	}
	return Unfinished{}
}
