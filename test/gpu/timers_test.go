//go:build gpu

package gpu

import (
	"slices"
	"strings"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// What the scenario "basics" of timers.cu does.
const (
	basicsDeviceMiB = 64 + 32 + 4 // from cudaMalloc, what a pool holds for 16, and cuMemCreate
	shapedThreads   = 128         // in a block of the kernel "shaped"
)

func intAttribute(span *tracepb.Span, key string) int64 {
	return testkit.Attribute(span.GetAttributes(), key).GetIntValue()
}

func TestBasics(t *testing.T) {
	e := e2e.Serve(t, nil, "--record", t.TempDir()+"/recording")
	var blocksOnAnSM float64
	scan(t, output(t, injected(t, e.Dir, "RANK=3"), built("timers"), "basics"), &blocksOnAnSM)
	e.AwaitSum(t, "gpu_kernel_launches_total", 6)
	metrics := e.Scrape(t)

	testkit.Equal(t, "bytes", metrics.By("gpu_memcpy_bytes_total", "direction"), map[string]float64{
		"memset":           64 * mib,
		"host_to_device":   1000,
		"device_to_host":   2000,
		"device_to_device": 3000,
	})

	const threadsOnAnSM = 2048
	occupancy := metrics.By("gpu_kernel_theoretical_occupancy_ratio", "kernel")
	testkit.Equal(t, "occupancy", occupancy["shaped"], blocksOnAnSM*shapedThreads/threadsOnAnSM)
	testkit.Near(t, "spins", metrics.By("gpu_kernel_seconds_total", "kernel")["spin"], 0.020, 0.01)

	uuid := strings.TrimSpace(testkit.Output(t, nvidiaSMI("uuid")))
	busy := metrics.By("gpu_workload_busy_seconds_total", "kind", "rank", "uuid")
	testkit.Near(t, "compute, which overlaps", busy["compute 3 "+uuid], 0.010, 0.1)
	testkit.Near(t, "communication", busy["communication 3 "+uuid], 0.003, 0.01)

	peaks := metrics.By("gpu_workload_allocated_peak_bytes", "kind")
	t.Log(peaks)
	testkit.Near(t, "device memory", peaks["device"], basicsDeviceMiB*mib, 0.001)
	testkit.Equal(t, "pinned memory", peaks["pinned"], 8*mib)
	testkit.Equal(t, "mapped memory", peaks["mapped"], 2*mib)
}

func TestSpansHaveShapeAndMemory(t *testing.T) {
	t.Parallel()
	keep(t, checkShapeAndMemory(t, nil), "basics")
}

func checkShapeAndMemory(t *testing.T, env []string) e2e.Result {
	collector := testkit.NewCollector(t)
	r := e2e.Run(t, slices.Concat(env, collector.Env), "--", built("timers"), "basics")
	if len(collector.Named("shaped")) == 0 || len(collector.Named("tiny")) == 0 {
		t.Fatalf("spans: %v", collector.Spans)
	}

	shaped := collector.Named("shaped")[0]
	record := r.Kernels("shaped")[0]
	testkit.Equal(t, "start", int64(shaped.GetStartTimeUnixNano()), record.Start)
	testkit.Equal(t, "the record's grid", record.Grid, [3]uint32{2, 3, 4})
	testkit.Equal(t, "grid", testkit.Attribute(shaped.GetAttributes(), "gpu.kernel.grid").GetStringValue(), "2,3,4")
	testkit.Equal(t, "dynamic and static shared bytes", intAttribute(shaped, "gpu.kernel.shared_bytes"), 40000+1024)

	last := collector.Named("tiny")[0]
	testkit.Equal(t, "MiB in use", intAttribute(shaped, "gpu.memory.device.bytes")/mib, basicsDeviceMiB)
	testkit.Equal(t, "MiB once all is freed", intAttribute(last, "gpu.memory.device.bytes")/mib, 0)
	return r
}

func TestNVTXParentsByCorrelation(t *testing.T) {
	t.Parallel()
	checkNVTXParents(t, nil)
}

func checkNVTXParents(t *testing.T, env []string) {
	r := e2e.Run(t, env, "--nvtx", "--", built("timers"), "nvtx")
	if len(r.MeterReadings("outer")) == 0 || len(r.MeterReadings("inner")) == 0 || len(r.Work) < 4 {
		t.Fatalf("regions %v, and kernels %v", r.RegionNames, r.Names)
	}
	outer := r.MeterReadings("outer")[0]
	inner := r.MeterReadings("inner")[0]
	testkit.Equal(t, "the inner range's parent", inner.Parent, outer.ID)
	testkit.Equal(t, "spin's range", r.Kernels("spin")[0].Region, outer.ID)
	testkit.Equal(t, "shaped's range", r.Kernels("shaped")[0].Region, inner.ID)
	testkit.Equal(t, "the range of another thread's kernel", r.Kernels("tiny")[1].Region, 0)
}

func TestHarmless(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) { checkHarmless(t, []string{"GPULOG_MODE=" + mode}) })
}

// checkHarmless runs programs that are hard on an injected library. Each must end as it would have, and lose no launch.
func checkHarmless(t *testing.T, env []string) {
	env = slices.Concat(env, []string{"LD_PRELOAD=libm.so.6"}) // the workload has a preload of its own
	for scenario, want := range map[string]struct{ launches, exitCode int }{
		"threads":   {launches: 64 * 500},
		"forks":     {launches: 35},
		"resets":    {launches: 30},
		"signalled": {launches: 10, exitCode: 7},
	} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			r := e2e.Try(t, env, "--", built("timers"), scenario)
			testkit.Equal(t, "launches", launchesOf(r.Records, "tiny"), want.launches)
			testkit.Equal(t, "exit code", r.Code, want.exitCode)
			testkit.Equal(t, "losses", r.Lost(), 0)
			if scenario == "resets" {
				testkit.Equal(t, "most MiB, when each reset frees them", peakDeviceBytes(r.Memory)/mib, 32)
			}
		})
	}
}

func peakDeviceBytes(records []gpulog.Memory) uint64 {
	var peak uint64
	for _, memory := range records {
		if memory.Kind == gpulog.DeviceMemory {
			peak = max(peak, memory.Peak)
		}
	}
	return peak
}

// The program makes 100 launches in each of three phases. The timers are paused for the second.
func TestPauseAndQuietProcess(t *testing.T) {
	e := e2e.Serve(t, nil)
	program := startPausable(t, injected(t, e.Dir), "timers", "phases")
	setTimers := func(setting, state string) {
		testkit.Output(t, e2e.Command(t, nil, "control", "--dir", e.Dir, "--timers", setting))
		testkit.Eventually(t, state, func() bool { return e.Scrape(t).By("gpu_workload_processes", "timers")[state] == 1 })
	}

	program.Await(t, "first")
	began := time.Now()
	e.AwaitSum(t, "gpu_kernel_launches_total", 100)
	t.Log("a quiet process's records came after", time.Since(began))

	setTimers("paused", "paused")
	program.resume()
	program.Await(t, "second")

	setTimers("on", "capturing")
	program.resume()
	program.Await(t, "third")

	program.resume()
	e.AwaitSum(t, "gpu_workload_processes", 0)
	e.AwaitSum(t, "gpu_kernel_launches_total", 200)
}

func TestSteppingAside(t *testing.T) {
	for name, c := range map[string]struct {
		env  []string
		tool []string // that starts the program
		says string
	}{
		"no CUPTI":        {env: []string{"GPULOG_CUPTI=/nowhere"}, says: "found no CUPTI"},
		"other injection": {env: []string{"CUDA_INJECTION64_PATH=" + built("discard.so")}, says: "names another tool"},
		"by a script":     {tool: []string{"env", "compute-sanitizer"}, says: "ERROR SUMMARY: 0 errors"},
		"sanitizer":       {tool: []string{"compute-sanitizer"}, says: "ERROR SUMMARY: 0 errors"},
		"ncu": {
			tool: []string{"ncu", "--clock-control=none", "--metrics=launch__grid_size"},
			says: "launch__grid_size",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := underRun(t, c.env, slices.Concat(c.tool, []string{built("timers"), "launch", "2"}))
			testkit.Contains(t, r.Stdout+r.Stderr, c.says, "Processes whose timers were")
		})
	}
}

// The other tests use the machine's own CUPTI. GPULOG_CUPTI makes the library load this one or none.
func TestCUPTI12(t *testing.T) {
	env := []string{"GPULOG_CUPTI=" + builtIfCUDA12(t, "cupti12/libcupti.so.12")}
	t.Run("switching", func(t *testing.T) { checkSwitching(t, env) })

	for name, check := range map[string]func(*testing.T, []string){
		"basics":   func(t *testing.T, env []string) { checkShapeAndMemory(t, env) },
		"nvtx":     checkNVTXParents,
		"graphs":   checkGraphsCountOnce,
		"harmless": checkHarmless,
		"light":    func(t *testing.T, env []string) { checkHarmless(t, append(env, "GPULOG_MODE=light")) },
	} {
		t.Run(name, func(t *testing.T) { check(t, env) })
	}
}

// `bench/gpu/run drift` shows whether the cost of a launch stays flat too.
func TestMemoryStaysFlat(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	e := e2e.Serve(t, nil)
	out := output(t, injected(t, e.Dir), built("timers"), "many", "50e6")
	e.AwaitSum(t, "gpu_kernel_launches_total", 50e6)

	// Each tenth of the launches gives a line, which ends in the resident MiB.
	var resident []float64
	for line := range strings.Lines(out) {
		var mebibytes float64
		_, lastField, _ := strings.Cut(line, " ")
		scan(t, lastField, &mebibytes)
		resident = append(resident, mebibytes)
	}
	t.Log("MiB resident, by tenth:", resident)
	testkit.Near(t, "resident MiB", resident[9], resident[1], 0.02)
}
