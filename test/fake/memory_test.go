package fake

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// awaitMiB waits for a gauge of memory to show some MiB on the device, pinned and mapped.
func awaitMiB(t *testing.T, s session, family string, want [3]int) {
	t.Helper()
	var got [3]int
	defer func() { testkit.Equal(t, family, got, want) }()
	testkit.Eventually(t, family, func() bool {
		held := s.Scrape(t).By(family, "kind")
		for i, kind := range []string{"device", "pinned", "mapped"} {
			got[i] = int(held[kind]) >> 20
		}
		return got == want
	})
}

func TestMemoryOfEachKind(t *testing.T) {
	t.Parallel()
	s := scenario{name: "memory"}.serve(t)
	for _, step := range []struct {
		word string
		mib  [3]int
	}{
		{word: "allocated", mib: [3]int{84, 8, 7}},
		{word: "freed", mib: [3]int{16, 0, 1}},
		{word: "pool emptied", mib: [3]int{0, 0, 1}},
	} {
		s.program.Await(t, step.word)
		awaitMiB(t, s, "gpu_workload_allocated_bytes", step.mib)
		s.answer()
	}
	s.finish(t)
	awaitMiB(t, s, "gpu_workload_allocated_peak_bytes", [3]int{84, 8, 7})
	peaks := s.Scrape(t).By("gpu_workload_allocated_peak_bytes", "kind")
	testkit.Equal(t, "the host has a figure", peaks["host"] > 0, true)
}

// Only a call's callback says that memory is mapped, and here a flush takes the record before the call has returned.
func TestMappedMemoryWhoseRecordComesFirst(t *testing.T) {
	t.Parallel()
	r := scenario{name: "mapped_memory", script: "driver.allocation_ms=700"}.run(t)
	testkit.Equal(t, "MiB mapped", r.peaks(gpulog.MappedMemory), map[uint8]uint64{0: 3})
	testkit.Equal(t, "MiB pinned", r.peaks(gpulog.PinnedMemory), map[uint8]uint64{})
}

func TestRemappedHostMemory(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{name: "remapped_host_memory"}.run(t)
	testkit.Equal(t, "MiB pinned", r.peaks(gpulog.PinnedMemory), map[uint8]uint64{0: 4})
	testkit.Equal(t, "MiB on the device", r.peaks(gpulog.DeviceMemory), map[uint8]uint64{})
}

func TestEndOfAContextFreesItsMemory(t *testing.T) {
	each(t, map[string]string{"reset": "resets", "destroyed": "destroyed_contexts"}, func(t *testing.T, name string) {
		r := scenario{name: name}.run(t)
		r.undisturbed(t)
		testkit.Equal(t, "launches", r.timed("empty"), 30)
		testkit.Equal(t, "most MiB", r.peaks(gpulog.DeviceMemory), map[uint8]uint64{0: 32})
	})
}
