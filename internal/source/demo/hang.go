package demo

import (
	"slices"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// repeated is how much of the end of a hang is played again and again. No work is launched or finished in it.
const repeated = 4 * time.Second

// hang is the end of a recording whose processes were still hung.
type hang struct {
	batches []*gpulog.Batch
	length  int64 // in nanoseconds
	laps    int64
}

func isDetached(b *gpulog.Batch) bool { return b.Exit == gpulog.Detached }

// cutHang returns a recording without the batches that would end its hung processes, and their hang.
// That is nil if they all ended by themselves.
func cutHang(batches []*gpulog.Batch) ([]*gpulog.Batch, *hang) {
	if !slices.ContainsFunc(batches, isDetached) {
		return batches, nil
	}
	batches = slices.DeleteFunc(batches, isDetached)
	from := batches[len(batches)-1].Time - int64(repeated)

	// A lap lasts as long as its records say has elapsed, so that no process counts more time than passes.
	h := &hang{length: int64(repeated)}
	elapsed := map[*gpulog.Process]int64{}
	for _, b := range batches {
		if b.Time <= from {
			continue
		}
		h.batches = append(h.batches, clone(b))
		for _, stretch := range b.Elapsed {
			elapsed[b.Process] += stretch.Nanoseconds
			h.length = max(h.length, elapsed[b.Process])
		}
	}
	return batches, h
}

// again returns the batches of the next lap.
func (h *hang) again() []*gpulog.Batch {
	h.laps++
	var lap []*gpulog.Batch
	for _, b := range h.batches {
		lap = append(lap, stillHung(b, h.laps*h.length))
	}
	return lap
}

// stillHung returns a batch as it would be some nanoseconds later: the last launches stay where they were.
func stillHung(b *gpulog.Batch, nanoseconds int64) *gpulog.Batch {
	later := clone(b)
	later.Shift(nanoseconds)
	for i, was := range b.Progress {
		later.Progress[i].LastLaunch = was.LastLaunch
		later.Progress[i].LastFinish = was.LastFinish
		later.Progress[i].Oldest = was.Oldest
	}
	for i, was := range b.Unfinished {
		later.Unfinished[i].Since = was.Since
		later.Unfinished[i].Launched = was.Launched
	}
	for i, was := range b.Elapsed {
		later.Elapsed[i].LastLaunch = was.LastLaunch
	}
	return later
}
