package idle

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// Parts has one sum for each reason at each stack.
type Parts map[partKey]Part

type partKey struct {
	reason gpulog.IdleReason
	stack  uint32
}

// Add adds a part to the sum of its reason and stack.
func (p Parts) Add(more Part) {
	key := partKey{reason: more.Reason, stack: more.Stack}
	more.Nanoseconds += p[key].Nanoseconds
	more.Calls += p[key].Calls
	p[key] = more
}

// Sorted returns the sums by reason, and then by stack.
func (p Parts) Sorted() []Part {
	return slices.SortedFunc(maps.Values(p), func(a, b Part) int {
		return cmp.Or(cmp.Compare(a.Reason, b.Reason), cmp.Compare(a.Stack, b.Stack))
	})
}

func (p Parts) sum(reason gpulog.IdleReason) int64 {
	var nanoseconds int64
	for key, part := range p {
		if key.reason == reason {
			nanoseconds += part.Nanoseconds
		}
	}
	return nanoseconds
}
