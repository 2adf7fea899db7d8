// Package lineage tells what a record belongs to.
//
//   - Work and regions lie in the region that their record names. [Regions] finds it.
//   - A node of a graph belongs to a launch of that graph: a [Replay].
//   - A log line was written by a [Launch]. Outside graphs the launch's id settles which, and [Waiting] holds a line
//     until the launch's record arrives. Inside a graph the line's time has to settle it, which [Launches] does.
package lineage

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
)

const (
	keptEnded = 8192
	maxOpen   = 4096
	maxNotes  = 32 // of one region
)

// Regions remembers the recent regions of one process, and their notes. Its zero value is ready.
//
// Most regions end before the records of their kernels arrive, and are known only from then on. Those in a trace
// that the caller sampled are also announced when they begin.
type Regions struct {
	ended *[keptEnded]gpulog.Region // indexed by the low part of the id; nil until there is one
	open  map[uint64]*gpulog.Region
	notes recent.Map[uint64, []gpulog.Note]
}

// Add takes in the regions and notes of one batch.
func (r *Regions) Add(b *gpulog.Batch) {
	for _, note := range b.Notes {
		if notes := r.notes.Get(note.Region); len(notes) < maxNotes {
			r.notes.Put(note.Region, append(notes, note))
		}
	}

	for i := range b.Regions {
		region := &b.Regions[i]
		switch {
		case region.Flags&gpulog.RegionFolded != 0: // a sum of many, which is the parent of nothing
		case region.Flags&gpulog.RegionOpen != 0:
			r.begin(region)
		default:
			r.end(region)
		}
	}
}

func (r *Regions) begin(region *gpulog.Region) {
	if r.open == nil {
		r.open = map[uint64]*gpulog.Region{}
	}
	if len(r.open) < maxOpen {
		r.open[region.ID] = new(*region)
	}
}

func (r *Regions) end(region *gpulog.Region) {
	if r.ended == nil {
		r.ended = new([keptEnded]gpulog.Region)
	}
	r.ended[region.ID%keptEnded] = *region
	if region.ID&gpulog.InSampledTrace != 0 {
		delete(r.open, region.ID)
	}
}

// Find returns the region that a Work.Region or a Region.Parent names, or nil if it is not known yet or has been
// forgotten. One that has not ended has the flag RegionOpen. The result is valid until the next call of Add.
func (r *Regions) Find(id uint64) *gpulog.Region {
	if region := r.open[id]; region != nil {
		return region
	}
	if id == 0 || r.ended == nil || r.ended[id%keptEnded].ID != id {
		return nil
	}
	return &r.ended[id%keptEnded]
}

// Notes returns a region's notes, oldest first.
func (r *Regions) Notes(id uint64) []gpulog.Note { return r.notes.Get(id) }
