package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// cache finds the rows of a process's records without building their labels. It holds no counts, so it can be
// emptied between any two batches.
type cache struct {
	devices  map[uint8]*device
	logSites map[*gpulog.Site]*logSite
	refs     map[refKey]*rowRef
	bytes    int
}

func newCache() cache {
	return cache{devices: map[uint8]*device{}, logSites: map[*gpulog.Site]*logSite{}, refs: map[refKey]*rowRef{}}
}

// refKey names a row by a record's own fields.
type refKey struct {
	table   catalog.ID
	id      uint32 // of a name or a graph
	variant uint8  // a direction or an energy domain
}

const (
	// All caches together may always hold the lower figure, and the higher one if the memory budget allows it.
	minCacheBytes = 2 << 20
	maxCacheBytes = 32 << 20

	entryBytes   = 500 // with the row that it may keep alive, and without its labels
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
	p.cacheMemory.Give(p.cache.bytes)
	p.cache = newCache()
}

func (e *Exporter) chargeCaches(bytes int) {
	withinBudget := charge(&e.cacheMemory, bytes)
	held := e.cacheMemory.Bytes()
	if held > maxCacheBytes || (held > minCacheBytes && !withinBudget) {
		e.cachesFull = true
	}
}

func (e *Exporter) clearCaches() {
	for _, p := range e.processes {
		p.forgetCache()
	}
	e.kernels = map[kernelKey]*kernel{}
	e.cacheMemory.Close()
	e.cachesFull = false
}
