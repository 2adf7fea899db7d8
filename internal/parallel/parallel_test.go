package parallel_test

import (
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/parallel"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestResultsComeInOrderAndFewAreAhead(t *testing.T) {
	var items, want, got []int
	for i := range 5000 {
		items = append(items, i)
		want = append(want, i*i)
	}

	var started atomic.Int64
	square := func(n int) int {
		started.Add(1)
		return n * n
	}
	for i, result := range parallel.Map(items, square) {
		if ahead := int(started.Load()) - i; ahead > 2*runtime.GOMAXPROCS(0) {
			t.Fatalf("%d items ahead of number %d", ahead, i)
		}
		got = append(got, result)
	}
	testkit.Equal(t, "results", got, want)
}
