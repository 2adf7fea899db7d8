package gpulog

import (
	"maps"
	"math"

	"github.com/gpuexporter/gpu-exporter/internal/lists"
)

// A pool holds the totals of all processes of one rank of a workload, so that a recording's sums grow with the number
// of kernels, and not with that of processes. In the file it is a process of its own, with its own dictionary.
type pool struct {
	process *Process
	totals  totals
	sites   map[siteKey]*pooledSite
}

type poolKey struct{ workload, rank string }

// siteKey is what the sites of several processes must share to count as one.
type siteKey struct {
	file, format string
	line         uint32
	level        Level
	kind         SiteKind
}

// pools are those of one recording.
type pools struct {
	room    *room
	inOrder []*pool
	byKey   map[poolKey]*pool
}

// streamBytes is roughly the memory of a process or a device that has totals.
const streamBytes = 2 << 10

// of returns the pool that takes a process's totals.
func (ps *pools) of(p *Process) *pool {
	key := poolKeyOf(p)
	if ps.byKey[key] == nil && ps.room.left < forNames {
		ps.room.shed++
		key = poolKey{workload: Other}
	}
	if known := ps.byKey[key]; known != nil {
		return known
	}

	added := &pool{process: NewProcess(key.facts()), totals: totals{room: ps.room}, sites: map[siteKey]*pooledSite{}}
	added.totals.take(streamBytes + len(key.workload) + len(key.rank))
	if ps.byKey == nil {
		ps.byKey = map[poolKey]*pool{}
	}
	ps.byKey[key] = added
	ps.inOrder = append(ps.inOrder, added)
	return added
}

func poolKeyOf(p *Process) poolKey { return poolKey{workload: p.Workload(), rank: p.Rank()} }

// IsPool reports whether p is no real process, but holds the sums that a recording made of one rank's processes.
// A pool's only facts are its workload and its rank, whereas a producer always has a session and a pid.
func (p *Process) IsPool() bool { return maps.Equal(p.Facts, poolKeyOf(p).facts()) }

func (k poolKey) facts() Facts {
	facts := Facts{"GPULOG_WORKLOAD": k.workload}
	if k.rank != "" {
		facts["RANK"] = k.rank
	}
	return facts
}

func (ps *pools) clear() {
	for _, p := range ps.inOrder {
		p.totals.clear()
	}
	*ps = pools{room: ps.room}
}

// member translates the ids of one process into those of its pool.
type member struct {
	source    *Process
	own       *totals // pays for the member's memory
	pools     *pools
	pool      *pool // nil until it has had a record for one
	busyApart bool  // the batch in hand has records of its busy time

	names       []uint32                  // by the source's id: the pool's id plus 1, or 0 if it has not been looked up
	devices     [math.MaxUint8 + 1]uint16 // likewise
	stacks      map[uint32]uint32         // the pool's id, by the source's
	devicesSeen int                       // how many the source had when they were looked up
}

// join returns the member's pool.
func (m *member) join() *pool {
	if m.pool == nil {
		m.pool = m.pools.of(m.source)
	}
	if len(m.source.Devices) != m.devicesSeen { // a device's facts may come after its first work
		m.devicesSeen = len(m.source.Devices)
		clear(m.devices[:])
	}
	return m.pool
}

func (m *member) name(id uint32) uint32 {
	if int(id) < len(m.names) && m.names[id] != 0 {
		return m.names[id] - 1
	}
	return m.lookUpName(id)
}

func (m *member) lookUpName(id uint32) uint32 {
	name := m.source.Name(id)
	if name == Other { // the name may still come, so this is not remembered
		return 0
	}
	pooled := m.pool.intern(name)

	added := lists.Lengthen(&m.names, int(id)+1)
	if added > 0 {
		const bytesPerID = 4
		m.own.take(added * bytesPerID)
	}
	m.names[id] = pooled + 1
	return pooled
}

func (p *pool) intern(name string) uint32 {
	if id, known := p.process.ids[name]; known {
		return id
	}
	if p.totals.room.left < forNames || len(p.process.names) >= MaxNames {
		p.totals.room.shed++
		return 0
	}
	p.totals.take(bytesOfText(name))
	return p.process.Intern(name)
}

// bytesOfText counts text twice, as bytesOfSum does a sum, so that the file takes about half of the room's limit.
func bytesOfText(text string) int { return 2 * (len(text) + entryBytes) }

func (m *member) device(index uint8) uint8 {
	if m.devices[index] == 0 {
		m.devices[index] = uint16(m.pool.addDevice(index, m.source.Devices[index])) + 1
	}
	return uint8(m.devices[index] - 1)
}

// addDevice returns the index of the device with the same UUID. A new one keeps its index, if that is free.
func (p *pool) addDevice(index uint8, facts Facts) uint8 {
	devices := p.process.Devices
	for i, known := range devices {
		if known["uuid"] == facts["uuid"] {
			return i
		}
	}

	for range math.MaxUint8 + 1 {
		if _, taken := devices[index]; !taken {
			devices[index] = facts
			p.totals.take(streamBytes)
			break
		}
		index++
	}
	return index
}

// site returns the pool's counterpart of one of the source's sites.
func (m *member) site(source *Site) *pooledSite {
	p := m.pool
	site := *source
	key := siteKey{file: site.File, format: site.Format, line: site.Line, level: site.Level, kind: site.Kind}
	if known := p.sites[key]; known != nil {
		return known
	}

	const kindsAndLevels = 64 // room for the sites that stand for the rest
	if p.totals.room.left < forNames || len(p.sites) >= maxSites-kindsAndLevels {
		p.totals.room.shed++
		site.File = Other
		site.Format = Other
		site.Line = 0
		key = siteKey{file: Other, format: Other, level: site.Level, kind: site.Kind}
		if known := p.sites[key]; known != nil {
			return known
		}
	}

	for p.process.Sites[site.ID] != nil {
		site.ID++
	}
	p.process.Sites[site.ID] = &site
	p.sites[key] = &pooledSite{Site: &site, mixed: noPlace, alike: map[int32]int{}}
	p.totals.take(bytesOfSum[Site]() + bytesOfText(site.File+site.Format))
	return p.sites[key]
}
