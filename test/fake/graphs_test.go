package fake

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// graphTime is that of a spin and an empty kernel on the fake.
const graphTime = 101 * time.Microsecond

// launchGraphsUntil runs the scenario "graphs" until a counter has the kernel spin, and returns its rounds.
func launchGraphsUntil(t *testing.T, s session, family string) float64 {
	t.Helper()
	testkit.Eventually(t, family, func() bool { return s.Scrape(t).By(family, "kernel")["spin"] > 0 })
	s.answer()
	rounds := float64(testkit.Present(t, "reports", s.finish(t), "rounds"))

	launches := s.Scrape(t).By("gpu_graph_launches_total", "graph")
	testkit.Equal(t, "launches of each graph", slices.Collect(maps.Values(launches)), []float64{rounds, rounds})
	return rounds
}

func TestGraphsAreTimedWholeAndSampled(t *testing.T) {
	t.Parallel()
	s, recording := scenario{name: "graphs"}.serveAndRecord(t)
	rounds := launchGraphsUntil(t, s, "gpu_graph_kernel_seconds_total")
	launches := s.Scrape(t).By("gpu_kernel_launches_total", "kernel")
	testkit.Equal(t, "kernels outside graphs", launches, map[string]float64{"shaped": rounds})

	checkNothingOverlaps(t, recording().Work)
}

// checkNothingOverlaps finds the times that CUPTI wrote over: on one stream, each launch follows the one before.
func checkNothingOverlaps(t *testing.T, work []gpulog.Work) {
	t.Helper()
	const slack = 20 * time.Microsecond
	work = slices.DeleteFunc(work, func(w gpulog.Work) bool {
		return w.Flags&(gpulog.SampledNode|gpulog.Untimed) != 0 || w.Count == 0
	})
	slices.SortFunc(work, func(a, b gpulog.Work) int { return int(a.Correlation) - int(b.Correlation) })
	for i := 1; i < len(work); i++ {
		if work[i].Start < work[i-1].End-int64(slack) {
			t.Fatalf("%+v overlaps %+v", work[i-1], work[i])
		}
	}
}

// Without callbacks the library cannot tell when it is safe to time a graph whole.
func TestGraphNodesAsKernels(t *testing.T) {
	each(t, map[string]scenario{
		"asked for":    {name: "graphs", env: []string{"GPULOG_GRAPHS=nodes"}},
		"no callbacks": {name: "graphs", script: "cuptiSubscribe=35"},
	}, func(t *testing.T, c scenario) {
		s := c.serve(t)
		rounds := launchGraphsUntil(t, s, "gpu_kernel_launches_total")
		launches := s.Scrape(t).By("gpu_kernel_launches_total", "kernel")
		testkit.Equal(t, "kernels", launches, map[string]float64{"shaped": rounds, "spin": 2 * rounds, "empty": 2 * rounds})
	})
}

// Each launch takes 2 ms here, so the library begins and ends a sample while one is under way.
func TestEveryCallThatLaunchesAGraphIsGuarded(t *testing.T) {
	each(t, map[string]string{
		"plain":             "cuGraphLaunch",
		"per-thread stream": "cuGraphLaunch_ptsz",
		"with arguments":    "cuGraphLaunchWithArguments",
	}, func(t *testing.T, call string) {
		const script = "driver.graph_launch_us=2000 driver.version=13020 cupti.version=130200"
		r := scenario{name: "graph_launched_by", args: []string{call}, script: script}.run(t)
		r.undisturbed(t)
		testkit.Equal(t, "launches", r.graphLaunches(), []int{300})
		for _, w := range r.Work {
			if w.Kind == gpulog.Graph && w.Flags == 0 {
				lasted(t, "a launch", time.Duration(w.Duration()), graphTime)
			}
		}
	})
}

func TestSwitchingWhileGraphsAreLaunched(t *testing.T) {
	each(t, map[string]string{"quick launches": "", "slow launches": "driver.graph_launch_us=100"},
		func(t *testing.T, script string) {
			r := scenario{name: "graphs_while_switching", script: script}.run(t)
			r.undisturbed(t)
			launches := r.graphLaunches()
			if len(launches) == 0 {
				t.Fatal("no graph was timed")
			}
			testkit.Equal(t, "launches of the last graph", launches[len(launches)-1], 100)
		})
}

func TestGraphFromAnUnknownCallTurnsToNodes(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{name: "graph_instantiated_by_unknown_call"}.run(t)
	r.saidOnce(t, "all nodes are traced")
	testkit.Equal(t, "launches", r.graphLaunches(), []int{10})
	testkit.Equal(t, "nodes", r.timed("spin"), 10)
}

func TestGraphMadeDuringAPause(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "graph_made_while_paused"}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "launches", r.graphLaunches(), []int{2})
}

func TestPauseWaitsOutAStuckLaunch(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{name: "pause_during_stuck_launch"}.run(t)
	testkit.Equal(t, "capture", r.Capture, gpulog.Paused)
	testkit.Equal(t, "graph launches", r.graphLaunches(), []int{1})
	testkit.Equal(t, "kernels during the pause", len(r.Kernels("shaped")), 0)
}
