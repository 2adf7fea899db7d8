package fake

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// graphKernels returns the nodes of each kernel in each graph, in the order in which the graphs were made.
func (r result) graphKernels() []counts {
	byGraph := map[uint32]counts{}
	for _, k := range r.GraphKernels {
		if byGraph[k.Graph] == nil {
			byGraph[k.Graph] = counts{}
		}
		byGraph[k.Graph][r.Process.Name(k.Name)] = int64(k.Nodes)
	}
	var lists []counts
	for _, graph := range slices.Sorted(maps.Keys(byGraph)) {
		lists = append(lists, byGraph[graph])
	}
	return lists
}

func TestAGraphsKernelsAreListed(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		r := scenario{name: "graphs_to_list"}.in(mode).run(t)
		r.undisturbed(t)
		testkit.Equal(t, "launches", r.graphLaunches(), []int{20, 20})
		testkit.Equal(t, "kernels", r.graphKernels(), []counts{{"shaped": 1, "empty": 2, "spin": 3}, {"other_spin": 2}})
		for _, k := range r.GraphKernels {
			launched := func(w gpulog.Work) bool { return w.Kind == gpulog.Graph && w.Graph == k.Graph }
			testkit.Equal(t, "a listed graph has launches", slices.ContainsFunc(r.Work, launched), true)
		}
	})
}

func TestAnUpdatedGraphIsListedAgain(t *testing.T) {
	inBothModes(t, func(t *testing.T, mode string) {
		r := scenario{name: "graph_updated"}.in(mode).run(t)
		testkit.Equal(t, "launches", r.graphLaunches(), []int{2})
		testkit.Equal(t, "new nodes", only(t, "graphs", r.graphKernels())["other_spin"], 2)
	})
}

func TestLightTimersTimeAGraphWhole(t *testing.T) {
	parallelOnFakes(t)
	r := scenario{name: "graphs_to_list"}.light(t)
	testkit.Equal(t, "launches", r.launches(), counts{"graph": 40})
	r.estimated(t, "graph", 20*3500*time.Microsecond, 0.1)
}

// Without CUPTI's id of an executable graph, the library has to number graphs itself.
func TestLightTimersTellGraphsApartUnderOldCUPTI(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	s := scenario{name: "graphs_to_list", script: "cupti.version=18", env: []string{"GPULOG_CUPTI=" + built(t, cupti12)}}
	testkit.Equal(t, "launches", s.in("light").run(t).graphLaunches(), []int{20, 20})
}

// A graph that is launched rarely, or only after another has been sampled, needs samples of its own.
func TestEachGraphOfAMixGetsItsOwnNodes(t *testing.T) {
	each(t, map[string]string{"in turn": "turns", "in phases": "phases"}, func(t *testing.T, order string) {
		s, recording := scenario{name: "mix_of_graphs", args: []string{order}}.serveAndRecord(t)
		awaitNodes := func(kernel string) {
			testkit.Eventually(t, "nodes of "+kernel, func() bool {
				return s.Scrape(t).By("gpu_graph_kernel_seconds_total", "kernel")[kernel] > 0
			})
		}
		awaitNodes("other_spin")
		if order == "phases" {
			s.answer()
		}
		awaitNodes("spin")
		s.answer()
		s.finish(t)

		r := recording()
		graphs := map[string]uint32{}
		for _, k := range r.GraphKernels {
			graphs[r.Process.Name(k.Name)] = k.Graph
		}
		for _, w := range r.Work {
			if w.Flags&gpulog.SampledNode != 0 && w.Graph != graphs[label(r.Process, w)] {
				t.Fatalf("a node of %s is in graph %d, want %v", label(r.Process, w), w.Graph, graphs)
			}
		}
	})
}
