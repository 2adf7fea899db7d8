// Package recent has a map of bounded size, for state whose keys a workload can make without end.
package recent

// Kept is how many of the latest keys a [Map] is sure to hold. It holds at most twice as many.
const Kept = 4096

// Map forgets its older half when it is full. Its zero value is empty and ready.
type Map[V any] struct {
	newer, older map[uint64]V
}

// Get returns the value of key, or the zero value if it was never put or has been forgotten.
func (m *Map[V]) Get(key uint64) V {
	if value, ok := m.newer[key]; ok {
		return value
	}
	return m.older[key]
}

// Put sets the value of key, and makes it one of the latest.
func (m *Map[V]) Put(key uint64, value V) {
	if m.newer == nil || len(m.newer) >= Kept {
		m.older = m.newer
		m.newer = map[uint64]V{}
	}
	m.newer[key] = value
}
