// Package memory tells how much memory a process held when a piece of its work started.
package memory

import (
	"slices"
	"sort"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/lineage"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// The list of one pool's changes has between these numbers of places. When it is full, the older half is forgotten.
const (
	leastChanges = 8
	keptChanges  = 4096
	changeBytes  = int(unsafe.Sizeof(gpulog.Memory{}))
)

// History remembers the recent changes of one process. Its zero value is ready. It ends with Close.
type History struct {
	pools   map[pool]*changeList
	account quota.Account
}

type changeList struct {
	changes   []gpulog.Memory // in order of time
	forgotAny bool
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
	if h.pools == nil {
		h.pools = map[pool]*changeList{}
		h.account.Use = quota.Lineage
	}
	for _, m := range records {
		key := poolOf(m.Kind, m.Device)
		list := h.pools[key]
		if list == nil {
			list = &changeList{}
			h.pools[key] = list
		}
		if len(list.changes) == cap(list.changes) {
			h.makeRoom(list, m.Time)
		}

		// One from before all that are kept would seem to hold until the first of them, through forgotten changes.
		if next := firstAfter(list.changes, m.Time); next > 0 || !list.forgotAny {
			list.changes = slices.Insert(list.changes, next, m)
		}
	}
}

func (h *History) makeRoom(list *changeList, now int64) {
	places := h.account.Refit(cap(list.changes), changeBytes, leastChanges, keptChanges)
	forgotten := max(0, len(list.changes)-places/2)
	if places < keptChanges {
		quota.Shed(quota.Lineage, forgotten-firstAfter(list.changes[:forgotten], now-lineage.NeededFor))
	}
	list.forgotAny = list.forgotAny || forgotten > 0
	list.changes = append(make([]gpulog.Memory, 0, places), list.changes[forgotten:]...)
}

// Close gives back the memory.
func (h *History) Close() {
	h.account.Close()
	h.pools = nil
}

// At returns one kind of memory as it stood when w started, and whether that is known.
func (h *History) At(kind gpulog.MemoryKind, w *gpulog.Work) (gpulog.Memory, bool) {
	list := h.pools[poolOf(kind, w.Device)]
	if list == nil {
		return gpulog.Memory{}, false
	}
	next := firstAfter(list.changes, w.Start)
	if next == 0 {
		return gpulog.Memory{}, false
	}
	return list.changes[next-1], true
}

// firstAfter returns the index of the first change that is later than time, or len(changes).
func firstAfter(changes []gpulog.Memory, time int64) int {
	return sort.Search(len(changes), func(i int) bool { return changes[i].Time > time })
}
