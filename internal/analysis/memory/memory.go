// Package memory tells how much memory a process held when a piece of its work started.
package memory

import (
	"slices"
	"sort"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// keptChanges is the most changes that are remembered for one pool. At that many, the older half is forgotten.
const keptChanges = 4096

// History remembers the recent changes of one process. Its zero value is ready.
type History struct {
	changes map[pool][]gpulog.Memory // in order of time
}

// pool is one kind of memory. Only device memory is counted for each device apart.
type pool struct {
	kind   gpulog.MemoryKind
	device uint8
}

func poolOf(kind gpulog.MemoryKind, device uint8) pool {
	if kind != gpulog.DeviceMemory {
		return pool{kind: kind}
	}
	return pool{kind: kind, device: device}
}

// Add takes in the records of one batch, in any order.
func (h *History) Add(records []gpulog.Memory) {
	if h.changes == nil {
		h.changes = map[pool][]gpulog.Memory{}
	}
	for _, m := range records {
		key := poolOf(m.Kind, m.Device)
		changes := h.changes[key]
		if len(changes) >= keptChanges {
			changes = slices.Delete(changes, 0, keptChanges/2)
		}
		h.changes[key] = slices.Insert(changes, firstAfter(changes, m.Time), m)
	}
}

// At returns one kind of memory as it stood when w started, and whether that is known.
func (h *History) At(kind gpulog.MemoryKind, w *gpulog.Work) (gpulog.Memory, bool) {
	changes := h.changes[poolOf(kind, w.Device)]
	next := firstAfter(changes, w.Start)
	if next == 0 {
		return gpulog.Memory{}, false
	}
	return changes[next-1], true
}

// firstAfter returns the index of the first change that is later than time, or len(changes).
func firstAfter(changes []gpulog.Memory, time int64) int {
	return sort.Search(len(changes), func(i int) bool { return changes[i].Time > time })
}
