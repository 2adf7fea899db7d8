package enrich

import (
	"slices"
	"sort"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// History remembers how much memory a process held, for a few thousand changes back.
type History struct {
	changes map[[2]uint8][]gpulog.Memory // by kind and device, in order of time
}

const keptChanges = 4096

func historyKey(kind gpulog.MemoryKind, device uint8) [2]uint8 {
	if kind != gpulog.DeviceMemory {
		device = 0
	}
	return [2]uint8{uint8(kind), device}
}

func after(changes []gpulog.Memory, time int64) int {
	return sort.Search(len(changes), func(i int) bool { return changes[i].Time > time })
}

// Add takes in a batch's records.
func (h *History) Add(records []gpulog.Memory) {
	if h.changes == nil {
		h.changes = map[[2]uint8][]gpulog.Memory{}
	}
	for _, m := range records {
		key := historyKey(m.Kind, m.Device)
		changes := h.changes[key]
		if len(changes) >= keptChanges {
			changes = slices.Delete(changes, 0, keptChanges/2)
		}
		h.changes[key] = slices.Insert(changes, after(changes, m.Time), m)
	}
}

// At returns one kind of memory as it stood when w started, if that is known.
func (h *History) At(kind gpulog.MemoryKind, w *gpulog.Work) (gpulog.Memory, bool) {
	changes := h.changes[historyKey(kind, w.Device)]
	if i := after(changes, w.Start); i > 0 {
		return changes[i-1], true
	}
	return gpulog.Memory{}, false
}
