package recent_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/recent"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAFullMemoStillKnowsMost(t *testing.T) {
	const (
		places = 5000
		keys   = 5500
	)
	watch := testkit.WatchMemory(t, 1<<20)
	memo := recent.NewMemo[int](places, recent.Each[int](1))

	var computed int
	for range 3 {
		computed = 0
		for key := range keys {
			double := memo.Get(key, func() int {
				computed++
				return 2 * key
			})
			if double != 2*key {
				t.Fatalf("twice %d is %d", key, double)
			}
		}
	}
	testkit.Equal(t, "most of the last round was known", computed < keys/3, true)
	testkit.Equal(t, "held", watch.Held(), places)
}
