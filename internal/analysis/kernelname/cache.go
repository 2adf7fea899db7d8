package kernelname

import (
	"sync"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Name is a kernel's name for people. Both forms are printable.
type Name struct {
	Label string // short enough for a metric's label
	Full  string // demangled
}

const (
	maxCacheBytes = 4 << 20
	// entryBytes is about what an entry takes besides the two long forms of its name.
	entryBytes = 256
)

// cache is shared by the whole program: shortening a name takes up to a millisecond, and every rank and every output
// needs the same ones. It starts afresh when it is full.
var cache struct {
	sync.Mutex
	names map[string]Name
	bytes int
}

// Of returns the name for people of the kernel that the driver calls raw. Any goroutine may call it.
func Of(raw string) Name {
	cache.Lock()
	defer cache.Unlock()
	if name, ok := cache.names[raw]; ok {
		return name
	}

	full := Full(raw)
	name := Name{Label: Label(full), Full: text.Printable(full)}

	cache.bytes += len(raw) + len(full) + entryBytes
	if cache.names == nil || cache.bytes > maxCacheBytes {
		cache.names = map[string]Name{}
		cache.bytes = 0
	}
	cache.names[raw] = name
	return name
}
