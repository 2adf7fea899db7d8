//go:build cgo && linux

package scale

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"
)

// timings are repeated measurements of one thing.
type timings []time.Duration

func (t timings) median() time.Duration { return slices.Sorted(slices.Values(t))[len(t)/2] }

func (t timings) String() string {
	return fmt.Sprintf("%6.3f s (%.3f to %.3f)", t.median().Seconds(), slices.Min(t).Seconds(), slices.Max(t).Seconds())
}

func printSlowest(kind string, byName map[string]timings, most int) {
	names := slices.SortedFunc(maps.Keys(byName), func(a, b string) int {
		return cmp.Compare(byName[b].median(), byName[a].median())
	})
	for _, name := range names[:min(most, len(names))] {
		fmt.Printf("%s  %s %s\n", byName[name], kind, name)
	}
}
