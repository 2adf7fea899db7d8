package gpulog

import (
	"hash/maphash"
	"sync"

	"github.com/gpuexporter/gpu-exporter/internal/frames"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// The ranks of a job have the same names and sites, so the whole program keeps one copy of each.
var (
	sharedNames = &sharedTable[string]{bytesOf: quota.TextBytes}
	sharedSites = &sharedTable[*Site]{bytesOf: (*Site).bytes}
)

// sharedTable holds each value for as long as some process has it. Any goroutine may use it.
type sharedTable[V any] struct {
	bytesOf func(V) int

	mu      sync.Mutex
	entries map[uint64]sharedEntry[V] // by a hash of the value's content
	account quota.Account
}

type sharedEntry[V any] struct {
	value V
	users int
}

// sharedEntryBytes is about what a value takes in the table, besides its own memory.
const sharedEntryBytes = 56

// contentSeed keeps any input from choosing values whose hashes are the same.
var contentSeed = maphash.MakeSeed()

func nameHash(name string) uint64 { return maphash.String(contentSeed, name) }

func (s *Site) hash() uint64 { return maphash.Bytes(contentSeed, frames.Bytes(s.entry())) }

// cost returns the bytes that share would add.
func (t *sharedTable[V]) cost(hash uint64, value V) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries[hash].users > 0 {
		return 0
	}
	return sharedEntryBytes + t.bytesOf(value)
}

// share returns the one copy of a value, which is kept until each call of share has had one of drop.
func (t *sharedTable[V]) share(hash uint64, value V) V {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.entries == nil {
		t.entries = map[uint64]sharedEntry[V]{}
		t.account.Use = quota.Names
	}

	entry := t.entries[hash]
	if entry.users == 0 {
		entry.value = value
		t.account.Force(sharedEntryBytes + t.bytesOf(value))
	}
	entry.users++
	t.entries[hash] = entry
	return entry.value
}

func (t *sharedTable[V]) drop(hash uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch entry := t.entries[hash]; entry.users {
	case 0: // a sink put it in the dictionary
	case 1:
		t.account.Give(sharedEntryBytes + t.bytesOf(entry.value))
		delete(t.entries, hash)
	default:
		entry.users--
		t.entries[hash] = entry
	}
}
