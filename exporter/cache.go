package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// cache finds the rows of a process's records without building their labels. It holds no counts, so it can be
// emptied between any two batches.
type cache struct {
	devices  map[uint8]*device
	logSites map[*gpulog.Site]*logSite
	refs     map[refKey]*rowRef
	lines    []lineRef // by the slot of a gain
	bytes    int
}

func newCache() cache {
	return cache{devices: map[uint8]*device{}, logSites: map[*gpulog.Site]*logSite{}, refs: map[refKey]*rowRef{}}
}

// refKey names a row by a record's own fields.
type refKey struct {
	table   catalog.ID
	id      uint64 // of a name, a graph or a communicator
	variant uint8  // a direction, an energy domain or an operation
}

const (
	// All caches together may always hold the lower figure, and the higher one if the memory budget allows it.
	minCacheBytes = 2 << 20
	maxCacheBytes = 32 << 20

	entryBytes   = 500 // with the row that it may keep alive, and without its labels
	kernelBytes  = 600 // likewise
	pointerBytes = 8
)

// cachedRow returns a row of the process's workload for a record. It calls labels only for a key that is new.
func (p *process) cachedRow(key refKey, weight float64, labels func() []string) *row {
	return p.cachedRef(key, labels).in(p.tables[key.table], weight)
}

func (p *process) cachedRef(key refKey, labels func() []string) *rowRef {
	ref := p.cache.refs[key]
	if ref == nil {
		ref = new(newRef(p.labels(labels()...)))
		p.cache.refs[key] = ref
		p.chargeCache(entryBytes + labelBytes(ref.labels))
	}
	return ref
}

func (p *process) chargeCache(bytes int) {
	p.cache.bytes += bytes
	p.chargeCaches(bytes)
}

func (p *process) forgetCache() {
	for _, d := range p.cache.devices {
		p.releaseKernels(d)
	}
	p.cacheMemory.Give(p.cache.bytes)
	p.cache = newCache()
}

// chargeCaches keeps the caches to a share of the budget, since they must not take the room of rows.
func (e *Exporter) chargeCaches(bytes int) {
	e.cacheMemory.Force(bytes)
	limit := min(max(e.cacheMemory.Share(), minCacheBytes), maxCacheBytes)
	if e.cacheMemory.Bytes() > limit {
		e.cachesFull = true
	}
}

func (e *Exporter) clearCaches() {
	for _, p := range e.processes {
		p.forgetCache()
	}
	e.cachesFull = false
	e.cachesWereFull = true
}

// admitsKernel reports whether a launch that is in no cache is counted under its name.
//
// With more kernels in use than the caches hold, each launch would make a row, and the drain would fall behind. So
// then its chance is in proportion to its time, and a kernel misses about as much as an evicted one does.
func (e *Exporter) admitsKernel(w *gpulog.Work) bool {
	if !e.cachesWereFull || awaitsTime(w) {
		return true
	}
	if float64(w.Duration()) >= e.random.Float64()*e.tables[catalog.Kernels].evictedAt {
		return true
	}
	quota.Shed(quota.Series, 1)
	return false
}
