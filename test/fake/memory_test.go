package fake

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// held is some MiB of each kind of memory.
type held struct{ Device, Pinned, Mapped int }

// step is a word that a scenario waits at, and what it holds there.
type step struct {
	word string
	want held
}

// awaitMiB waits for a gauge of memory to show what is wanted.
func awaitMiB(t *testing.T, s session, family string, at step) {
	t.Helper()
	var got held
	defer func() { testkit.Equal(t, "MiB at "+at.word, got, at.want) }()
	testkit.Eventually(t, family, func() bool {
		bytes := s.Scrape(t).By(family, "kind")
		got = held{int(bytes["device"]) >> 20, int(bytes["pinned"]) >> 20, int(bytes["mapped"]) >> 20}
		return got == at.want
	})
}

// checkSteps follows a scenario in both modes. The last step is for the peaks, once it has ended.
func checkSteps(t *testing.T, name string, steps ...step) {
	each(t, map[string]string{"light": "light", "exact": "exact"}, func(t *testing.T, mode string) {
		s := scenario{name: name, env: []string{"GPULOG_MODE=" + mode}}.serve(t)
		last := len(steps) - 1
		for _, step := range steps[:last] {
			s.program.Await(t, step.word)
			awaitMiB(t, s, "gpu_workload_allocated_bytes", step)
			s.answer()
		}
		s.finish(t)
		awaitMiB(t, s, "gpu_workload_allocated_peak_bytes", steps[last])
		peaks := s.Scrape(t).By("gpu_workload_allocated_peak_bytes", "kind")
		testkit.Equal(t, "the host has a figure", peaks["host"] > 0, true)
	})
}

func TestMemoryOfEachKind(t *testing.T) {
	checkSteps(t, "memory",
		step{"allocated", held{Device: 84, Pinned: 10, Mapped: 7}},
		step{"freed", held{Device: 16, Mapped: 1}},
		step{"failed to free", held{Device: 16, Mapped: 2}},
		step{"freed after all", held{Mapped: 2}},
		step{"peaks", held{Device: 84, Pinned: 10, Mapped: 7}})
}

func TestPhysicalMemoryCountsOnceWhileItIsHeld(t *testing.T) {
	checkSteps(t, "physical_memory",
		step{"created", held{Device: 64}},
		step{"mapped three times", held{Device: 66}},
		step{"released while mapped", held{Device: 64}},
		step{"retained and unmapped", held{Device: 68}},
		step{"released again", held{Device: 4}},
		step{"peaks", held{Device: 68}})
}

func TestPoolsCountWhatTheyHold(t *testing.T) {
	checkSteps(t, "pools",
		step{"in the default pool", held{Device: 64}},
		step{"kept after use", held{Device: 128, Pinned: 32}},
		step{"trimmed", held{Device: 32, Pinned: 32}},
		step{"destroyed", held{}},
		step{"peaks", held{Device: 128, Pinned: 32}})
}

func TestMemoryOfGraphs(t *testing.T) {
	checkSteps(t, "graph_memory",
		step{"capturing", held{Device: 32}},
		step{"launched", held{Device: 96}},
		step{"trimmed", held{Device: 32}},
		step{"peaks", held{Device: 96}})
}

func TestPeaksAddUpOnlyWhatWasHeldTogether(t *testing.T) {
	type peak struct {
		scenario string
		mib      uint64
	}
	each(t, map[string]peak{
		"an array":          {scenario: "array_then_allocation", mib: 32},
		"a pool":            {scenario: "passing_pool", mib: 16 + 128},
		"a series of pools": {scenario: "short_lived_pools", mib: 64},
	}, func(t *testing.T, want peak) {
		r := scenario{name: want.scenario}.run(t)
		r.undisturbed(t)
		testkit.Equal(t, "most MiB", r.peaks(gpulog.DeviceMemory), map[uint8]uint64{0: want.mib})
	})
}

func TestAllocationsFromAPoolWriteNoRecords(t *testing.T) {
	t.Parallel()
	r := scenario{name: "pool_for_every_tensor"}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "most MiB", r.peaks(gpulog.DeviceMemory), map[uint8]uint64{0: 32})
	if len(r.Memory) > 1000 {
		t.Errorf("20,000 allocations made %d records", len(r.Memory))
	}
}

func TestBusyPoolSwitchesRecordsOffUntilAnArrayNeedsThem(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{name: "array_beside_a_busy_pool", env: []string{"GPULOG_MODE=light"}}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "most MiB", r.peaks(gpulog.DeviceMemory), map[uint8]uint64{0: 64})
}

// A flush takes the allocation's record before the call has returned.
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
