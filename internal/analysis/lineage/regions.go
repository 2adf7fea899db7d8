// Package lineage tells what a record belongs to.
//
//   - Work and regions lie in the region that their record names. [Regions] finds it.
//   - A node of a graph belongs to a launch of that graph: a [Replay].
//   - A log line was written by a [Launch]. Outside graphs the launch's id settles which, and [Waiting] holds a line
//     until the launch's record arrives. Inside a graph the line's time has to settle it, which [Launches] does.
package lineage

import (
	"time"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	// The table of ended regions has between these numbers of places, a power of two.
	leastEnded = 16
	keptEnded  = 8192

	maxOpen = 4096

	endedBytes = int(unsafe.Sizeof(endedRegion{}))
	openBytes  = endedBytes + mapEntryBytes
	// mapEntryBytes is about what a map takes for a key and a value of one word each.
	mapEntryBytes = 40

	// usefulFor is how long after a region's end the records of its kernels may still come, from a long queue.
	usefulFor = int64(time.Minute)
)

// NeededFor is how many nanoseconds it takes for nearly all of the records that refer to something to arrive.
// What is forgotten sooner, for want of memory, counts as shed.
const NeededFor = int64(5 * time.Second)

// Regions remembers the recent regions of one process, and their notes. Its zero value is ready. It ends with Close.
//
// Most regions end before the records of their kernels arrive, and are known only from then on. Those in a trace
// that the caller sampled are also announced when they begin.
type Regions struct {
	ended   []endedRegion // indexed by the low part of the id
	open    map[uint64]*gpulog.Region
	notes   notes
	account quota.Account
}

type endedRegion struct {
	gpulog.Region
	notes int // how many it had when it ended
}

// Add takes in the regions and notes of one batch.
func (r *Regions) Add(b *gpulog.Batch) {
	r.account.Use = quota.Lineage
	r.notes.add(b.Notes)

	mayGrow := true
	if len(r.ended) > leastEnded && r.account.Bytes() > r.account.Share() {
		r.resize(len(r.ended) / 2)
		mayGrow = false
	}

	for i := range b.Regions {
		region := &b.Regions[i]
		switch {
		case region.Flags&gpulog.RegionFolded != 0: // a sum of many, which is the parent of nothing
		case region.Flags&gpulog.RegionOpen != 0:
			r.begin(region)
		default:
			mayGrow = mayGrow && r.makeRoomFor(region)
			r.end(region)
		}
	}
	r.notes.settle()
}

func (r *Regions) begin(region *gpulog.Region) {
	if r.open == nil {
		r.open = map[uint64]*gpulog.Region{}
	}
	if r.open[region.ID] == nil {
		if len(r.open) >= maxOpen {
			return
		}
		if !r.account.TakeShare(openBytes) {
			quota.Shed(quota.Lineage, 1)
			return
		}
	}
	r.open[region.ID] = new(*region)
}

func (r *Regions) end(region *gpulog.Region) {
	r.store(&endedRegion{Region: *region, notes: r.notes.end(region.ID)})
	if region.ID&gpulog.InSampledTrace != 0 && r.open[region.ID] != nil {
		delete(r.open, region.ID)
		r.account.Give(openBytes)
	}
}

func (r *Regions) placeOf(id uint64) *endedRegion { return &r.ended[id&uint64(len(r.ended)-1)] }

// store puts a region in the place of any other.
func (r *Regions) store(region *endedRegion) {
	place := r.placeOf(region.ID)
	if len(r.ended) < keptEnded && place.endedWithin(NeededFor, &region.Region) {
		quota.Shed(quota.Lineage, 1)
	}
	*place = *region
}

// endedWithin reports whether the place holds another region, which ended at most so long before a later one.
func (e *endedRegion) endedWithin(nanoseconds int64, later *gpulog.Region) bool {
	return e.ID != 0 && e.ID != later.ID && later.End-e.End < nanoseconds
}

// makeRoomFor grows the table while a region would displace one that is still of use. It reports false if the table
// can grow no more.
func (r *Regions) makeRoomFor(region *gpulog.Region) bool {
	if r.ended == nil {
		r.resize(leastEnded)
	}
	for r.placeOf(region.ID).endedWithin(usefulFor, region) {
		if len(r.ended) >= keptEnded || r.account.Bytes()+len(r.ended)*endedBytes > r.account.Share() {
			return false
		}
		r.resize(2 * len(r.ended))
	}
	return true
}

func (r *Regions) resize(places int) {
	old := r.ended
	r.ended = make([]endedRegion, places)
	r.account.Force((places - len(old)) * endedBytes)

	for i := range old {
		region := &old[i]
		if region.ID == 0 {
			continue
		}
		place := r.placeOf(region.ID)
		if place.End > region.End { // of two that meet, the later stays
			*place, *region = *region, *place
		}
		r.store(region)
	}
}

// Find returns the region that a Work.Region or a Region.Parent names, or nil if it is not known yet or has been
// forgotten. One that has not ended has the flag RegionOpen. The result is valid until the next call of Add.
func (r *Regions) Find(id uint64) *gpulog.Region {
	if region := r.open[id]; region != nil {
		return region
	}
	if region := r.findEnded(id); region != nil {
		return &region.Region
	}
	return nil
}

func (r *Regions) findEnded(id uint64) *endedRegion {
	if id == 0 || r.ended == nil || r.placeOf(id).ID != id {
		return nil
	}
	return r.placeOf(id)
}

// Notes returns a region's notes, oldest first, and how many more it had that are forgotten.
func (r *Regions) Notes(id uint64) (kept []gpulog.Note, forgotten int) {
	kept = r.notes.of(id)
	if region := r.findEnded(id); region != nil {
		forgotten = max(0, region.notes-len(kept))
	}
	return kept, forgotten
}

// Close gives back the memory.
func (r *Regions) Close() {
	r.notes.close()
	r.account.Close()
	*r = Regions{}
}
