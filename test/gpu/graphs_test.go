//go:build gpu

package gpu

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestGraphsCountOnce(t *testing.T) { checkGraphsCountOnce(t, nil) }

// checkGraphsCountOnce launches a graph of 2 kernels and one of 3, in each mode of GPULOG_GRAPHS.
func checkGraphsCountOnce(t *testing.T, env []string) {
	for mode, c := range map[string]struct {
		seconds        string
		kernelsInRound float64 // that count as launches of their own
		hasSample      bool
	}{
		"sampled": {seconds: "5", hasSample: true},
		"nodes":   {seconds: "0.5", kernelsInRound: 2 + 3},
	} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			e := e2e.Serve(t, nil)
			workloadEnv := slices.Concat(env, injected(t, e.Dir, "GPULOG_GRAPHS="+mode))
			var rounds float64
			scan(t, output(t, workloadEnv, built("timers"), "graphs", c.seconds), &rounds)
			e.AwaitSum(t, "gpu_workload_processes", 0)

			metrics := e.Scrape(t)
			launches := metrics.By("gpu_graph_launches_total", "graph")
			nodeSeconds := metrics.By("gpu_graph_kernel_seconds_total", "kernel")
			kernels, _ := metrics.Sum("gpu_kernel_launches_total") // rightly absent in one mode; the other needs it
			t.Log(launches, nodeSeconds, metrics.By("gpu_exporter_records_dropped_total", "reason"))
			testkit.Equal(t, "launches", slices.Collect(maps.Values(launches)), []float64{rounds, rounds})
			testkit.Equal(t, "kernels", kernels, c.kernelsInRound*rounds)
			testkit.Equal(t, "nodes were sampled", nodeSeconds["spin"] > 0, c.hasSample)
		})
	}
}

// On one stream nothing overlaps, so a time that CUPTI wrote over shows.
func TestTimesStayInOrderAcrossSamples(t *testing.T) {
	r := e2e.Run(t, nil, "--", built("timers"), "mixed", "6")
	var timed []gpulog.Work
	untimed := 0
	for _, work := range r.Work {
		isLaunch := work.Flags&gpulog.SampledNode == 0 && work.Count > 0
		if !isLaunch {
			continue
		}
		if work.Flags&gpulog.Untimed != 0 {
			untimed++
		} else {
			timed = append(timed, work)
		}
	}
	sortByLaunch(timed)

	const tolerance = int64(20 * time.Microsecond)
	const mostShown = 3
	overlaps := 0
	for i := 1; i < len(timed); i++ {
		if timed[i].Start >= timed[i-1].End-tolerance {
			continue
		}
		overlaps++
		if overlaps <= mostShown {
			t.Errorf("%+v overlaps %+v", timed[i-1], timed[i])
		}
	}
	t.Logf("%d launches timed, %d untimed, %d overlaps", len(timed), untimed, overlaps)

	const samples = 3 // that fit in the program's 6 s
	testkit.Equal(t, "any launch was timed", len(timed) > 0, true)
	testkit.Equal(t, "at most one in each sample is untimed", untimed <= samples, true)
}

// sortByLaunch puts one thread's work in the order in which it was launched, without relying on its times.
func sortByLaunch(work []gpulog.Work) {
	slices.SortFunc(work, func(a, b gpulog.Work) int { return cmp.Compare(a.Correlation, b.Correlation) })
}

func TestSwitchingWhileGraphsAreLaunched(t *testing.T) { checkSwitching(t, nil) }

// checkSwitching has the timers paused and resumed all the time. A change at the wrong moment crashes or hangs CUPTI.
func checkSwitching(t *testing.T, env []string) {
	r := e2e.Run(t, env, "--", built("timers"), "switches", "3")
	testkit.Equal(t, "it fell back to tracing all nodes", strings.Contains(r.Stderr, "all nodes"), false)

	var launched int
	scan(t, r.Stdout, &launched)
	recorded := 0
	for _, kernel := range r.Kernels("tiny") {
		if kernel.Graph == 0 {
			recorded += int(kernel.Count)
		}
	}
	hasGraphs := slices.ContainsFunc(r.Work, func(w gpulog.Work) bool { return w.Kind == gpulog.Graph })

	t.Logf("%d of %d launches outside graphs were recorded", recorded, launched)
	testkit.Equal(t, "the timers ran after the first launch", recorded > 1, true)
	testkit.Equal(t, "the timers were paused for some launches", recorded < launched, true)
	testkit.Equal(t, "graph launches were recorded", hasGraphs, true)
}

func TestTracedNodesKeepNoDeviceMemory(t *testing.T) {
	e := e2e.Serve(t, nil)
	out := output(t, injected(t, e.Dir, "GPULOG_GRAPHS=nodes"), built("timers"), "replays", "10000")
	tenths := strings.Fields(out)
	t.Log("MiB on the device, by tenth:", tenths)
	e.AwaitSum(t, "gpu_kernel_launches_total", 10000*500)

	var early, late float64
	scan(t, tenths[2], &early)
	scan(t, out, &late)
	testkit.Near(t, "MiB on the device", late, early, 0.03)
}
