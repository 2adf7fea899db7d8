package gpulog

import (
	"bytes"
	"hash/fnv"
	"sync/atomic"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// dictionaryMemory is what a reader holds for one process's dictionary. Long names and sites are shared with other
// processes, and count apart.
type dictionaryMemory struct {
	account  quota.Account
	added    int // bytes that the process has made the program hold, shared or not
	standIns int // its part of standInSites
	released bool
}

// standInSites counts the sites of all processes that lead to a stand-in.
var standInSites atomic.Int64

const (
	// firstBytes of each process's dictionary come before all detail, so that other processes cannot leave it nameless.
	firstBytes = 64 << 10
	// One part in kernelReserve of the pool is kept from names that cannot be kernels'.
	kernelReserve = 8
	// One part in standInReserve of the pool is there for sites with no text, even while others hold all of it. Totals
	// depend on those, and the others give way only as they renew what they hold.
	standInReserve = 4

	// A shorter name takes less than its entry in sharedNames would.
	leastSharedBytes = 64

	slotBytes     = int(unsafe.Sizeof("")) + 2 // with the class that a kernel gets
	mapEntryBytes = 40
)

// admit reports whether there is room for so many more bytes, with some to spare.
func (m *dictionaryMemory) admit(bytes, spare int) bool {
	m.account.Use = quota.Names
	isAmongFirst := m.added+bytes <= firstBytes && bytes <= quota.Room(quota.Processes)
	if bytes > 0 && !isAmongFirst && bytes+spare > quota.Room(quota.Names) {
		return false
	}
	m.added += bytes
	return true
}

// admitDetail is admit for what must never take the room of kernels' names, even among a process's first bytes.
func (m *dictionaryMemory) admitDetail(bytes int) bool {
	m.account.Use = quota.Names
	return bytes+int(quota.Pool()/kernelReserve) <= quota.Room(quota.Names)
}

// keepName adds a name to the dictionary, in place of any with its id. With no memory for it, it reads as [Other].
func (p *Process) keepName(id int, text []byte) {
	if len(text) == 0 {
		return
	}
	name := string(text)
	hash := nameHash(name)

	slots := cap(p.names)
	if id >= slots {
		slots = min(MaxNames, id+1+id/4)
	}
	own := (slots - cap(p.names)) * slotBytes
	shared := 0
	if len(name) < leastSharedBytes {
		own += quota.TextBytes(name)
	} else {
		shared = sharedNames.cost(hash, name)
	}

	spare := 0
	if !mayNameKernel(text) {
		spare = int(quota.Pool() / kernelReserve)
	}
	if !p.memory.admit(own+shared, spare) {
		quota.Shed(quota.Names, 1)
		return
	}

	p.memory.account.Force(own)
	if len(name) >= leastSharedBytes {
		name = sharedNames.share(hash, name)
	}
	if slots > cap(p.names) {
		p.names = append(make([]string, 0, slots), p.names...)
	}
	p.names = p.names[:max(len(p.names), id+1)]
	dropName(p.names[id])
	p.names[id] = name
}

// mayNameKernel is true of symbols, which is how CUPTI and OpenCL name kernels.
func mayNameKernel(name []byte) bool {
	return !bytes.ContainsAny(name[:min(len(name), leastSharedBytes)], " -/:")
}

func dropName(name string) {
	if len(name) >= leastSharedBytes {
		sharedNames.drop(nameHash(name))
	}
}

// keepSite adds a site to the dictionary. With no memory for it, its id leads to a stand-in, or at worst stays unknown.
func (p *Process) keepSite(site *Site) {
	hash := site.hash()
	if p.memory.admit(mapEntryBytes+sharedSites.cost(hash, site), 0) {
		p.memory.account.Force(mapEntryBytes)
		p.Sites[site.ID] = sharedSites.share(hash, site)
		return
	}

	quota.Shed(quota.Names, 1)
	isInReserve := standInSites.Load()*mapEntryBytes < quota.Pool()/standInReserve
	if !isInReserve && quota.Room(quota.Processes) < mapEntryBytes {
		return
	}
	standInSites.Add(1)
	p.memory.standIns++

	standIn := site.standIn()
	if p.Sites[standIn.ID] == nil {
		p.memory.account.Force(mapEntryBytes)
		p.Sites[standIn.ID] = sharedSites.share(standIn.hash(), standIn)
	}
	p.memory.account.Force(mapEntryBytes)
	p.Sites[site.ID] = p.Sites[standIn.ID]
}

// standIn returns a site with no text of its own, under which the site's records add to the same totals.
func (s *Site) standIn() *Site {
	other := &Site{File: Other, Format: Other, Level: s.Level, Kind: s.Kind}
	switch {
	case s.Kind == Line:
		other.Format = "a line whose text the exporter had no memory for"
	case s.Kind.Numeric():
		other.Fields = s.Fields
	}
	if s.Kind == Gauge { // the last value of several gauges would mean nothing
		other.Kind = Value
	}

	h := fnv.New64a()
	_, _ = h.Write(frames.Bytes(other.entry())) // a hash never fails to write
	other.ID = h.Sum64()
	return other
}

func (s *Site) bytes() int {
	fields := len(s.Fields) * int(unsafe.Sizeof(Field{}))
	return int(unsafe.Sizeof(*s)) + fields + quota.TextBytes(s.File) + quota.TextBytes(s.Format)
}

// release takes an ended process's dictionary out of the budget. The dictionary can still be read.
func (p *Process) release() {
	if p.memory.released {
		return
	}
	for _, name := range p.names {
		dropName(name)
	}
	for id, site := range p.Sites {
		if id == site.ID { // otherwise it only leads to a stand-in
			sharedSites.drop(site.hash())
		}
	}
	standInSites.Add(-int64(p.memory.standIns))
	p.memory.account.Close()
	p.memory.released = true
}
