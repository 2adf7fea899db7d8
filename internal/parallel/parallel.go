// Package parallel spreads the work on a list over the machine's cores.
package parallel

import (
	"iter"
	"runtime"
)

// Map yields the index of each item and its result, in order. It works only a few items ahead of its caller, so the
// results need not all fit in memory.
func Map[T, R any](items []T, work func(T) R) iter.Seq2[int, R] {
	return func(yield func(int, R) bool) {
		ahead := 2 * runtime.GOMAXPROCS(0)
		results := make([]chan R, len(items))
		started := 0
		for i := range items {
			for ; started < min(len(items), i+ahead); started++ {
				item := items[started]
				result := make(chan R, 1)
				results[started] = result
				go func() { result <- work(item) }()
			}
			if !yield(i, <-results[i]) {
				return
			}
		}
	}
}
