// Package recent has a map of bounded size, which forgets old entries.
package recent

import (
	"cmp"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const defaultGeneration = 4096

// Map holds two generations of entries. When the newer one is full, the older one is dropped whole. A generation is
// full at a number of entries, or early if it has half of the map's share of the memory budget.
//
// The zero value is ready for use. A map that counts against the budget ends with Close.
type Map[K comparable, V any] struct {
	// Use is what the entries count as.
	Use quota.Use
	// Bytes returns the memory that an entry takes, which must not change. If it is nil, entries do not count.
	Bytes func(V) int
	// Generation is the most entries in one generation. 0 means 4,096.
	Generation int
	// Least is how many entries a generation takes even with no room in the budget.
	Least int
	// Early, if set, is told of each entry that is dropped for want of memory.
	Early func(V)

	newer, older generation[K, V]
	account      quota.Account
}

type generation[K comparable, V any] struct {
	entries map[K]V
	bytes   int
}

// Each is the Bytes of a map whose entries are all of one size.
func Each[V any](bytes int) func(V) int { return func(V) int { return bytes } }

// Get returns the value of key, or the zero value.
func (m *Map[K, V]) Get(key K) V {
	if value, ok := m.newer.entries[key]; ok {
		return value
	}
	return m.older.entries[key]
}

// Put stores a value in the newer generation.
func (m *Map[K, V]) Put(key K, value V) {
	bytes := m.bytesOf(value)
	if old, ok := m.newer.entries[key]; ok && m.bytesOf(old) == bytes {
		m.newer.entries[key] = value
		return
	}

	m.Delete(key)
	switch count := len(m.newer.entries); {
	case count >= cmp.Or(m.Generation, defaultGeneration):
		m.age()
	case count >= max(1, m.Least) && bytes > 0 && m.newer.bytes+bytes > m.account.Share()/2:
		m.reportOlder()
		m.age()
	}

	if m.newer.entries == nil {
		m.newer.entries = map[K]V{}
	}
	m.newer.entries[key] = value
	m.count(&m.newer, bytes)
}

// Delete forgets a key.
func (m *Map[K, V]) Delete(key K) {
	for _, g := range [...]*generation[K, V]{&m.newer, &m.older} {
		if value, ok := g.entries[key]; ok {
			delete(g.entries, key)
			m.count(g, -m.bytesOf(value))
			return
		}
	}
}

// Close forgets all entries. The map may be used again.
func (m *Map[K, V]) Close() {
	m.age()
	m.age()
}

func (m *Map[K, V]) bytesOf(value V) int {
	if m.Bytes == nil {
		return 0
	}
	return m.Bytes(value)
}

func (m *Map[K, V]) count(g *generation[K, V], bytes int) {
	g.bytes += bytes
	m.account.Use = m.Use
	m.account.Force(bytes)
}

// age drops the older generation, and starts a new one.
func (m *Map[K, V]) age() {
	m.account.Give(m.older.bytes)
	m.older = m.newer
	m.newer = generation[K, V]{}
}

func (m *Map[K, V]) reportOlder() {
	if m.Early == nil {
		return
	}
	for _, value := range m.older.entries {
		m.Early(value)
	}
}
