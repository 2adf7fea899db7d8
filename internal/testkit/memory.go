package testkit

import (
	"runtime"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

// LimitMemory sets the memory budget's pool until the test ends. The test must not run in parallel with others.
// Accounts that earlier tests left open take nothing from the pool.
func LimitMemory(t testing.TB, poolBytes int64) {
	before := quota.Pool()
	quota.SetPool(poolBytes)
	t.Cleanup(func() { quota.SetPool(before) })

	for use := range quota.Uses {
		offset := &quota.Account{Use: use}
		offset.Give(int(quota.Held(use)))
		t.Cleanup(offset.Close)
	}
}

// MemoryWatch compares the program's memory with what it was when the watch began.
type MemoryWatch struct {
	heap int64
	shed [quota.Uses]int64
}

// WatchMemory is [LimitMemory] with a watch.
func WatchMemory(t testing.TB, poolBytes int64) *MemoryWatch {
	LimitMemory(t, poolBytes)
	w := &MemoryWatch{heap: liveHeap()}
	for use := range quota.Uses {
		w.shed[use] = quota.ShedSoFar(use)
	}
	return w
}

// Shed returns how many things of a use have been shed.
func (w *MemoryWatch) Shed(use quota.Use) int64 { return quota.ShedSoFar(use) - w.shed[use] }

// Held returns the bytes that all accounts hold.
func (w *MemoryWatch) Held() (bytes int64) {
	for use := range quota.Uses {
		bytes += quota.Held(use)
	}
	return bytes
}

// CheckHeap reports a live heap that has grown by more than the pool, whatever the accounts say.
func (w *MemoryWatch) CheckHeap(t testing.TB) {
	t.Helper()
	grown := liveHeap() - w.heap
	t.Logf("the heap grew by %d KiB, and the accounts hold %d KiB", grown>>10, w.Held()>>10)
	if grown > quota.Pool() {
		t.Errorf("that is more than the pool of %d KiB", quota.Pool()>>10)
	}
}

func liveHeap() int64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}
