package fake

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestKernelsReachMetrics(t *testing.T) {
	t.Parallel()
	s := scenario{name: "kernels", env: []string{"RANK=3"}}.serve(t)
	s.finish(t)

	m := s.Scrape(t)
	launches := m.By("gpu_kernel_launches_total", "kernel")
	testkit.Equal(t, "launches", launches, map[string]float64{"shaped": 1, "empty": 3, "spin": 2})
	lasted(t, "both spins", duration(m.By("gpu_kernel_seconds_total", "kernel")["spin"]), 30*time.Millisecond)

	// Shared memory leaves room for 5 blocks of 128 threads, where a multiprocessor has 2,048.
	occupancy := m.By("gpu_kernel_theoretical_occupancy_ratio", "kernel")
	testkit.Equal(t, "occupancy", occupancy["shaped"], 5*128.0/2048)
	busy := m.By("gpu_workload_busy_seconds_total", "kind", "rank")
	testkit.Equal(t, "the longer spin is busy time", busy["compute 3"] > 0.0196, true)
}

func TestKernelRecords(t *testing.T) {
	each(t, map[string]scenario{
		"a buffer for each thread":   {name: "kernels"},
		"buffers that threads share": {name: "kernels", script: "cupti.version=28"},
	}, func(t *testing.T, s scenario) {
		began := time.Now()
		r := s.run(t)
		r.undisturbed(t)
		onWallClock(t, r.Work, began)

		shaped := only(t, "shaped", r.Kernels("shaped"))
		testkit.Equal(t, "grid", shaped.Grid, [3]uint32{2, 3, 4})
		testkit.Equal(t, "block", shaped.Block, [3]uint16{64, 2, 1})
		testkit.Equal(t, "static and dynamic shared memory", shaped.Shared, 1024+40000)
		testkit.Equal(t, "it has registers", shaped.Registers > 0, true)

		spins := r.Kernels("spin")
		if len(spins) != 2 {
			t.Fatalf("spins: %+v", spins)
		}
		slices.SortFunc(spins, func(a, b gpulog.Work) int { return int(a.Correlation) - int(b.Correlation) })
		lasted(t, "the first spin", time.Duration(spins[0].Duration()), 10*time.Millisecond)
		lasted(t, "the second spin", time.Duration(spins[1].Duration()), 20*time.Millisecond)
		testkit.Equal(t, "the first spin's stream", spins[0].Stream, shaped.Stream)
		testkit.Equal(t, "the second has another", spins[1].Stream != shaped.Stream, true)
	})
}

// Under WSL, CUPTI's clock starts when the machine does.
func TestTimesAreOnTheWallClockUnderWSL(t *testing.T) {
	t.Parallel()
	began := time.Now()
	r := scenario{name: "kernels", script: "cupti.wsl=1"}.run(t)
	r.undisturbed(t)
	onWallClock(t, r.Work, began)

	var spun time.Duration
	for _, w := range r.Kernels("spin") {
		spun += time.Duration(w.Duration())
	}
	testkit.Near(t, "both spins", spun.Seconds(), 0.030, 0.01)
}

func TestCopiesReachMetrics(t *testing.T) {
	t.Parallel()
	s := scenario{name: "copies"}.serve(t)
	testkit.Equal(t, "reports", s.finish(t), reports{"copied": 42, "set": 7})
	testkit.Equal(t, "bytes", s.Scrape(t).By("gpu_memcpy_bytes_total", "direction"),
		map[string]float64{"memset": 1 << 20, "host_to_device": 1000, "device_to_host": 2000, "device_to_device": 3000})
}

func TestSeveralGPUs(t *testing.T) {
	t.Parallel()
	s := scenario{name: "three_gpus", script: "gpus=3"}.serve(t)
	s.finish(t)

	m := s.Scrape(t)
	busy := m.By("gpu_workload_busy_seconds_total", "kind", "uuid")
	peaks := m.By("gpu_workload_allocated_peak_bytes", "kind", "uuid")
	for gpu := range 3 {
		lasted(t, "compute", duration(busy["compute "+uuid(gpu)]), time.Duration(gpu+1)*time.Millisecond)
		testkit.Equal(t, "MiB", peaks["device "+uuid(gpu)]/(1<<20), float64(gpu+1))
	}
	lasted(t, "the copy", duration(busy["copy "+uuid(2)]), 1500*time.Nanosecond)
	testkit.Equal(t, "bytes", m.By("gpu_memcpy_bytes_total", "direction"), map[string]float64{"peer_to_peer": 5000})
}

func TestMIGInstanceHasItsOwnUUID(t *testing.T) {
	t.Parallel()
	s := scenario{name: "ten_kernels", script: "driver.mig=1"}.serve(t)
	s.finish(t)
	busy := s.Scrape(t).By("gpu_workload_busy_seconds_total", "uuid")
	lasted(t, "ten kernels", duration(busy["MIG-11ce0102-0304-0506-0708-090a0b0c0d00"]), 10*time.Microsecond)
}

func TestThreads(t *testing.T) {
	t.Parallel()
	r := scenario{name: "threads"}.run(t)
	r.undisturbed(t)
	perStream := map[uint32]int{}
	for _, w := range r.Kernels("empty") {
		perStream[w.Stream]++
	}
	testkit.Equal(t, "launches on each stream", slices.Collect(maps.Values(perStream)), slices.Repeat([]int{2000}, 16))
	testkit.Equal(t, "timed", r.timed("empty"), 32000)
}

func TestForks(t *testing.T) {
	t.Parallel()
	// A child has lost the threads that pointed to some of its memory.
	r := scenario{name: "forks", env: []string{"ASAN_OPTIONS=detect_leaks=0"}}.run(t)
	testkit.Equal(t, "launches", r.timed("empty"), 15+10)
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean, gpulog.Clean})
	testkit.Equal(t, "lost records", r.Lost(), 0)
}

func TestFaultedKernelIsCountedWithoutATime(t *testing.T) {
	t.Parallel()
	r := scenario{name: "fault"}.run(t)
	testkit.Equal(t, "reports", r.reports, reports{"result": cudaIllegalAddress})
	testkit.Equal(t, "the kernels before it", len(r.Kernels("empty")), 3)
	testkit.Equal(t, "flags", only(t, "fault", r.Kernels("fault")).Flags, gpulog.Untimed)
	r.undisturbed(t)
}

func TestDroppedRecordsAreCounted(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{name: "seven_dropped"}.run(t)
	testkit.Equal(t, "launches", r.timed("empty"), 3)
	testkit.Equal(t, "lost", r.Lost(gpulog.Tracer), 7)
}

// flood is 3,001 launches, each of which fills a buffer, behind a kernel that holds them all up.
func flood(t *testing.T, version string) result {
	return scenario{name: "flood_behind_long_kernel", script: "cupti.records_per_buffer=1 cupti.version=" + version}.run(t)
}

func TestBufferCapDropsAndCounts(t *testing.T) {
	t.Parallel()
	r := flood(t, "27")
	var launches, withRecords int
	for _, w := range r.Work {
		launches += int(w.Count)
		if w.Flags&gpulog.Folded == 0 {
			withRecords++
		}
	}
	testkit.Equal(t, "launches", launches, 3001)
	testkit.Equal(t, "records and losses", withRecords+r.Lost(gpulog.Tracer), 3001)
	testkit.Equal(t, "some were dropped", r.Lost(gpulog.Tracer) > 0, true)
}

// The backlog is over ten times the ring. A real driver would not queue so many launches.
func TestABacklogWaitsForTheExporter(t *testing.T) {
	fakesOnly(t)
	r := scenario{name: "backlog_behind_long_kernel", env: []string{"GPULOG_HOST_RING=256K"}}.run(t)
	testkit.Equal(t, "launches", r.timed("empty"), 60000)
	testkit.Equal(t, "losses", r.Lost(), 0)
}

// CUPTI before 12.9 crashes when a buffer is refused, so there a flush is forced instead.
func TestBufferCapRefusesNothingInOldCUPTI(t *testing.T) {
	t.Parallel()
	r := flood(t, "26")
	testkit.Equal(t, "launches and losses", len(r.Work)+r.Lost(), 3001)
	testkit.Equal(t, "dropped by CUPTI", r.Lost(gpulog.Tracer), 0)
	testkit.Equal(t, "some were flushed before they ran", r.timed("empty") < 3000, true)
}
