//go:build gpu

package gpu

import (
	"encoding/json"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/enrich"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestBasics(t *testing.T) {
	e := e2e.Serve(t, nil, "--record", t.TempDir()+"/r")
	var blocks float64
	scan(t, testkit.Output(t, testkit.Command(injected(t, e.Dir, "RANK=3"), built("timers"), "basics")), &blocks)
	e.AwaitSum(t, "gpu_kernel_launches_total", 6)
	m := e.Scrape(t)
	testkit.Equal(t, "bytes", m.By("gpu_memcpy_bytes_total", "direction"),
		map[string]float64{"memset": 64 << 20, "host_to_device": 1000, "device_to_host": 2000, "device_to_device": 3000})
	testkit.Equal(t, "occupancy", m.By("gpu_kernel_theoretical_occupancy_ratio", "kernel")["shaped"], blocks*128/2048)
	testkit.Near(t, "spins", m.By("gpu_kernel_seconds_total", "kernel")["spin"], 0.020, 0.01)
	uuid := strings.TrimSpace(testkit.Output(t, testkit.Command(nil, "nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader", "-i", "0")))
	busy := m.By("gpu_workload_busy_seconds_total", "kind", "rank", "uuid")
	testkit.Near(t, "compute, which overlaps", busy["compute 3 "+uuid], 0.010, 0.1)
	testkit.Near(t, "communication", busy["communication 3 "+uuid], 0.003, 0.01)
	peaks := m.By("gpu_workload_allocated_peak_bytes", "kind")
	t.Log(peaks)
	testkit.Near(t, "device memory", peaks["device"], 84<<20, 0.001)
	testkit.Equal(t, "pinned and mapped memory", []float64{peaks["pinned"], peaks["mapped"]}, []float64{8 << 20, 2 << 20})
}

func TestSpansHaveShapeAndMemory(t *testing.T) {
	t.Parallel()
	c := testkit.NewCollector(t)
	r := e2e.Run(t, c.Env, "--", built("timers"), "basics")
	keep(t, r, "basics")
	shaped, last := c.Named("shaped")[0], c.Named("tiny")[0]
	testkit.Equal(t, "start", int64(shaped.GetStartTimeUnixNano()), r.Kernels("shaped")[0].Start)
	testkit.Equal(t, "grid", testkit.Attribute(shaped.GetAttributes(), "gpu.kernel.grid").GetStringValue(), "2,3,4")
	testkit.Equal(t, "shared", testkit.Attribute(shaped.GetAttributes(), "gpu.kernel.shared_bytes").GetIntValue(), 41024)
	testkit.Equal(t, "MiB during, and after the free", []int64{
		testkit.Attribute(shaped.GetAttributes(), "gpu.memory.device.bytes").GetIntValue() >> 20,
		testkit.Attribute(last.GetAttributes(), "gpu.memory.device.bytes").GetIntValue() >> 20,
	}, []int64{84, 0})
}

func TestGraphsCountOnce(t *testing.T) {
	for mode, seconds := range map[string]string{"sampled": "5", "nodes": "0.5"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			e := e2e.Serve(t, nil)
			var n float64
			scan(t, testkit.Output(t, testkit.Command(injected(t, e.Dir, "GPULOG_GRAPHS="+mode), built("timers"), "graphs", seconds)), &n)
			e.AwaitSum(t, "gpu_workload_processes", 0)
			m := e.Scrape(t)
			launches := m.By("gpu_graph_launches_total", "graph")
			t.Log(launches, m.By("gpu_graph_kernel_sampled_seconds_total", "kernel"), m.By("gpu_graph_seconds_total"))
			testkit.Equal(t, "launches", slices.Collect(maps.Values(launches)), []float64{n, n})
			testkit.Equal(t, "kernels", m.By("gpu_kernel_launches_total")[""], map[string]float64{"nodes": 5 * n}[mode])
			testkit.Equal(t, "a sample", m.By("gpu_graph_kernel_sampled_seconds_total", "kernel")["spin"] > 0, mode == "sampled")
		})
	}
}

// On one stream nothing overlaps, so a time that was written over shows.
func TestTimesStayInOrderAcrossSamples(t *testing.T) {
	r := e2e.Run(t, nil, "--", built("timers"), "mixed", "6")
	work := slices.DeleteFunc(r.Work, func(w gpulog.Work) bool { return w.Flags&gpulog.Sampled != 0 || w.Count == 0 })
	all := len(work)
	work = slices.DeleteFunc(work, func(w gpulog.Work) bool { return w.Flags&gpulog.Untimed != 0 })
	slices.SortFunc(work, func(a, b gpulog.Work) int { return int(a.Correlation) - int(b.Correlation) })
	overlaps := 0
	for i := 1; i < len(work); i++ {
		if work[i].Start < work[i-1].End-20000 {
			if overlaps++; overlaps < 4 {
				t.Errorf("%+v overlaps %+v", work[i-1], work[i])
			}
		}
	}
	t.Logf("%d launches, %d untimed, %d overlaps", all, all-len(work), overlaps)
	testkit.Equal(t, "at most one in each sample is untimed", all-len(work) <= 3, true)
}

func TestSwitchingWhileGraphsAreLaunched(t *testing.T) {
	r := e2e.Run(t, nil, "--", built("timers"), "switches", "3", "1")
	testkit.Equal(t, "it fell back to tracing all nodes", strings.Contains(r.Stderr, "all nodes"), false)
}

func TestNVTXParentsByCorrelation(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--nvtx", "--", built("timers"), "nvtx")
	outer, inner := r.Readings("outer")[0], r.Readings("inner")[0]
	testkit.Equal(t, "parents", []uint64{inner.Parent, r.Kernels("spin")[0].Region, r.Kernels("shaped")[0].Region, r.Kernels("tiny")[1].Region},
		[]uint64{outer.ID, outer.ID, inner.ID, 0})
}

func TestHarmless(t *testing.T) {
	for _, c := range []struct {
		scenario       string
		launches, code int
	}{{"threads", 32000, 0}, {"forks", 35, 0}, {"resets", 30, 0}, {"signalled", 10, 7}} {
		t.Run(c.scenario, func(t *testing.T) {
			t.Parallel()
			r := e2e.Try(t, []string{"LD_PRELOAD=libm.so.6"}, "--", built("timers"), c.scenario)
			testkit.Equal(t, "launches, exit code and losses", []int{len(r.Kernels("tiny")), r.Code, r.Lost()}, []int{c.launches, c.code, 0})
			if c.scenario == "resets" {
				most := slices.MaxFunc(r.Memory, func(a, b gpulog.Memory) int { return deviceMiB(a) - deviceMiB(b) })
				testkit.Equal(t, "most MiB, when each reset frees them", deviceMiB(most), 32)
			}
		})
	}
}

func deviceMiB(m gpulog.Memory) int {
	if m.Kind != gpulog.DeviceMemory {
		return 0
	}
	return int(m.Peak >> 20)
}

func TestPauseAndQuietProcess(t *testing.T) {
	e := e2e.Serve(t, nil)
	p := startPaused(t, injected(t, e.Dir), "timers", "phases")
	p.Await(t, "first")
	began := time.Now()
	e.AwaitSum(t, "gpu_kernel_launches_total", 100)
	t.Log("a quiet process's records came after", time.Since(began))
	for _, step := range [][3]string{{"paused", "paused", "second"}, {"on", "capturing", "third"}} {
		testkit.Output(t, e2e.Command(t, nil, "control", "--dir", e.Dir, "--timers", step[0]))
		testkit.Eventually(t, step[1], func() bool { return e.Scrape(t).By("gpu_workload_processes", "timers")[step[1]] == 1 })
		p.resume()
		p.Await(t, step[2])
	}
	p.resume()
	e.AwaitSum(t, "gpu_workload_processes", 0)
	e.AwaitSum(t, "gpu_kernel_launches_total", 200)
}

func TestSteppingAside(t *testing.T) {
	for name, c := range map[string]struct {
		env     []string
		command []string
		says    string
	}{
		"no CUPTI":        {[]string{"GPULOG_CUPTI=/nowhere"}, nil, "found no CUPTI"},
		"other injection": {[]string{"CUDA_INJECTION64_PATH=" + built("discard.so")}, nil, "names another tool"},
		"ncu":             {nil, []string{"ncu", "--clock-control=none", "--metrics=launch__grid_size"}, "launch__grid_size"},
		"by a script":     {nil, []string{"env", "compute-sanitizer"}, "ERROR SUMMARY: 0 errors"},
		"sanitizer":       {nil, []string{"compute-sanitizer"}, "ERROR SUMMARY: 0 errors"},
	} {
		t.Run(name, func(t *testing.T) {
			r := e2e.Run(t, c.env, slices.Concat([]string{"--"}, c.command, []string{built("timers"), "launch", "2"})...)
			testkit.Contains(t, r.Stdout+r.Stderr, c.says, "Processes whose timers were")
		})
	}
}

func TestCUPTI12(t *testing.T) {
	t.Parallel()
	library := os.Getenv("CUPTI12")
	if library == "" {
		t.Skip("CUPTI12 does not name a libcupti.so.12")
	}
	r := e2e.Run(t, []string{"GPULOG_CUPTI=" + library}, "--", built("timers"), "basics")
	testkit.Equal(t, "grid", r.Kernels("shaped")[0].Grid, [3]uint32{2, 3, 4})
}

func python(scenario string) []string { return []string{"python3", script("frameworks.py"), scenario} }

// bare starts a scenario with nothing attached, and returns a function that waits for its output.
func bare(t *testing.T, scenario string) func() string {
	var out testkit.Buffer
	cmd := testkit.Command(nil, "python3", python(scenario)[1:]...)
	cmd.Stdout = &out
	p := testkit.Start(t, cmd)
	return func() string {
		testkit.Equal(t, "exit code with nothing attached", p.Stop(0), 0)
		return out.String()
	}
}

func TestFrameworksGiveTheSameResults(t *testing.T) {
	for _, scenario := range []string{"compiled", "graphed", "loader", "with_jax", "jax_guest", "with_cupy", "with_triton"} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			want := bare(t, scenario)
			r := e2e.Run(t, nil, append([]string{"--"}, python(scenario)...)...)
			testkit.Equal(t, "output", r.Stdout, want())
			t.Logf("%.70s %d records; %v", r.Stdout, len(r.Work), r.Capture)
			if keep(t, r, scenario); len(r.Work) == 0 || r.Lost() != 0 || slices.Contains(r.Exits, gpulog.Unclean) {
				t.Errorf("%d records, %d lost, exits %v", len(r.Work), r.Lost(), r.Exits)
			}
			if scenario == "jax_guest" {
				testkit.Equal(t, "the most launches of one kernel", slices.Max(slices.Collect(maps.Values(count(r.Names)))), 50)
			}
		})
	}
}

func TestCountsEqualTorchProfilers(t *testing.T) {
	t.Parallel()
	profiled, unwatched, c := bare(t, "profiled"), bare(t, "eager"), testkit.NewCollector(t)
	e := e2e.Start(t, c.Env, "run", "--", "sh", "-c", strings.Join(python("eager"), " ")+"; echo ended; sleep 600")
	var theirs map[string]float64
	testkit.Check(t, json.Unmarshal([]byte(profiled()), &theirs))
	want := map[string]float64{}
	for name, n := range theirs {
		want[kernelname.Label(name)] += n
	}
	e.Await(t, "ended")
	e.AwaitSum(t, "gpu_workload_processes", 0)
	testkit.Equal(t, "launches", e.Scrape(t).By("gpu_kernel_launches_total", "kernel"), want)
	e.Stop(15)
	testkit.Contains(t, e.Out.String(), unwatched())
	for label := range want {
		testkit.Equal(t, "spans of "+label, len(c.Named(label)) > 0, true)
	}
}

func TestTorchProfilerAsGuest(t *testing.T) {
	want := bare(t, "guest")()
	underRun := e2e.Run(t, nil, append([]string{"--"}, python("guest")...)...)
	testkit.Equal(t, "its events under run", underRun.Stdout, want)
	keep(t, underRun, "guest")

	path := t.TempDir() + "/r"
	e := e2e.Serve(t, nil, "--record", path)
	testkit.Contains(t, testkit.Output(t, testkit.Command(injected(t, e.Dir), "python3", python("guest")[1:]...)), want)
	e.Stop(15)

	_, after, _ := strings.Cut(underRun.Stderr, "spin ")
	theirs := testkit.Must(strconv.ParseFloat(strings.Fields(after)[0], 64))(t) * 1e3
	t.Logf("%s a spin takes %g ns", want, theirs)
	for _, r := range []*testkit.Records{underRun.Records, e2e.Read(t, path)} {
		spins, graphs := 0, 0
		for _, w := range r.Work {
			if w.Kind == gpulog.Graph {
				graphs += int(w.Count)
			} else if strings.Contains(enrich.WorkName(r.Process, &w).Full, "spin_kernel") {
				spins++
				testkit.Near(t, "spin "+strconv.Itoa(spins), float64(w.Duration()), theirs, 0.02)
				testkit.Near(t, "its start", float64(w.Start), float64(r.Time), 1e-7)
			}
		}
		testkit.Equal(t, "spins, graph launches and losses", []int{spins, graphs, r.Lost()}, []int{7 * 15, 7 * 30, 0})
	}
}

func TestCostStaysFlat(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	e := e2e.Serve(t, nil)
	out := testkit.Output(t, testkit.Command(injected(t, e.Dir), built("timers"), "many", "50e6"))
	t.Log("µs a launch and MiB resident, by tenth:", strings.ReplaceAll(out, "\n", "; "))
	e.AwaitSum(t, "gpu_kernel_launches_total", 50e6)
	var first, last [2]float64
	scan(t, strings.Split(out, "\n")[1], &first[0], &first[1])
	scan(t, out, &last[0], &last[1])
	testkit.Near(t, "resident MiB", last[1], first[1], 0.02)
}

func TestTracedNodesKeepNoDeviceMemory(t *testing.T) {
	e := e2e.Serve(t, nil)
	out := testkit.Output(t, testkit.Command(injected(t, e.Dir, "GPULOG_GRAPHS=nodes"), built("timers"), "replays", "10000"))
	t.Log("MiB on the device, by tenth:", strings.Fields(out))
	e.AwaitSum(t, "gpu_kernel_launches_total", 5e6)
	var early, late float64
	scan(t, strings.Fields(out)[2], &early)
	scan(t, out, &late)
	testkit.Near(t, "MiB on the device", late, early, 0.03)
}
