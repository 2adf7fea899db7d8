package recent

import (
	"hash/maphash"
	"sync"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// Memo keeps the results of a slow function of names, for the whole program. Any goroutine may use it.
//
// It keeps only a hash of each key, under a seed that no input can know. When it is full it forgets one entry at a
// time, at random: ranks ask for their names in the same order, which would defeat forgetting the oldest.
type Memo[K comparable, V any] struct {
	maxBytes int
	bytesOf  func(V) int
	seed     maphash.Seed

	mu      sync.Mutex
	results map[uint64]V
	account quota.Account
}

// NewMemo returns a memo that holds at most maxBytes, and counts as [quota.Names]. It may hold half of that with no
// room in the budget, since it saves the drain much time. bytes gives an entry's size.
func NewMemo[K comparable, V any](maxBytes int, bytes func(V) int) *Memo[K, V] {
	return &Memo[K, V]{
		maxBytes: maxBytes,
		bytesOf:  bytes,
		seed:     maphash.MakeSeed(),
		results:  map[uint64]V{},
		account:  quota.Account{Use: quota.Names},
	}
}

// Get returns the result for a key. It calls compute only if it has none.
func (m *Memo[K, V]) Get(key K, compute func() V) V {
	hash := maphash.Comparable(m.seed, key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if result, ok := m.results[hash]; ok {
		return result
	}

	result := compute()
	bytes := m.bytesOf(result)
	after := m.account.Bytes() + bytes
	if after > m.maxBytes || after > m.maxBytes/2 && bytes > quota.Room(quota.Names) {
		m.forget(bytes)
	}
	m.account.Force(bytes)
	m.results[hash] = result
	return result
}

// forget frees so many bytes, or all.
func (m *Memo[K, V]) forget(bytes int) {
	target := m.account.Bytes() - bytes
	for hash, result := range m.results { // it starts at a random entry
		if m.account.Bytes() <= target {
			return
		}
		delete(m.results, hash)
		m.account.Give(m.bytesOf(result))
	}
}
