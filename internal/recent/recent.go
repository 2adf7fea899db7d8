// Package recent has a map of bounded size, which forgets old entries.
package recent

import "cmp"

const defaultGeneration = 4096

// Map holds two generations of entries. When the newer one is full, the older one is dropped whole, so an entry lasts
// for at least Generation more puts. The zero value is ready for use.
type Map[K comparable, V any] struct {
	// Generation is the most entries in one generation. 0 means 4,096.
	Generation int

	newer, older map[K]V
}

// Get returns the value of key, or the zero value.
func (m *Map[K, V]) Get(key K) V {
	if value, ok := m.newer[key]; ok {
		return value
	}
	return m.older[key]
}

// Put stores a value in the newer generation.
func (m *Map[K, V]) Put(key K, value V) {
	if m.newer == nil || len(m.newer) >= cmp.Or(m.Generation, defaultGeneration) {
		m.older = m.newer
		m.newer = map[K]V{}
	}
	m.newer[key] = value
}
