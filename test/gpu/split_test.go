//go:build gpu

package gpu

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// The scenarios "mix" and "phase" of serving.py have a long graph of matrix products, and a short one of sines.
const (
	productNodes = 40
	sineNodes    = 10
	// The short graph is launched so often in each request of "mix", and in all in "phase".
	shortLaunches = 60
)

func TestEachGraphsTimeGoesToItsOwnKernels(t *testing.T) {
	t.Parallel()
	for _, scenario := range []string{"mix", "phase"} {
		t.Run(scenario, func(t *testing.T) {
			t.Parallel()
			inEachMode(t, func(t *testing.T, mode string) { checkTwoGraphs(t, scenario, mode) })
		})
	}
}

func checkTwoGraphs(t *testing.T, scenario, mode string) {
	e := e2e.Serve(t, nil)
	server := startServer(t, injected(t, e.Dir, "GPULOG_MODE="+mode), scenario)
	if mode == "light" {
		checkGraphsAreWhole(t, e)
		setExactFor(t, e.Dir, "3s")
		awaitMode(t, e, "exact")
		awaitMode(t, e, "light")
	}
	testkit.Eventually(t, "the graphs in use to be split", func() bool {
		products, sines := splitSeconds(e.Scrape(t))
		return products > 0 && (sines > 0 || scenario == "phase")
	})
	requests := float64(server.stop(t))
	e.AwaitSum(t, "gpu_workload_processes", 0)

	metrics := e.Scrape(t)
	long, short := twoGraphs(t, metrics)
	want := map[string]float64{long: requests, short: shortLaunches}
	if scenario == "mix" {
		want[short] *= requests
	}
	testkit.Equal(t, "launches", metrics.By("gpu_graph_launches_total", "graph"), want)

	// Other tests stretch the graphs, so a kernel's time is held against its graph's, and not against a clock.
	whole := metrics.By("gpu_graph_seconds_total", "graph")
	unsplit := metrics.By("gpu_graph_unsplit_seconds_total", "graph")
	products, sines := splitSeconds(metrics)
	t.Logf("graphs %v, unsplit %v, products %g s, sines %g s", whole, unsplit, products, sines)
	testkit.Near(t, "products and the long graph's unsplit time", products+unsplit[long], whole[long], 0.001)
	testkit.Near(t, "sines and the short graph's unsplit time", sines+unsplit[short], whole[short], 0.001)
}

// checkGraphsAreWhole checks that light timers list each graph's kernels, and give them none of its time.
func checkGraphsAreWhole(t *testing.T, e *e2e.Exporter) {
	e.AwaitSum(t, "gpu_graph_kernel_nodes", productNodes+sineNodes)
	metrics := e.Scrape(t)
	long, short := twoGraphs(t, metrics)

	nodes := map[string]float64{long: productNodes, short: sineNodes}
	testkit.Equal(t, "nodes by graph", metrics.By("gpu_graph_kernel_nodes", "graph"), nodes)
	_, sines := productsAndSines(metrics.By("gpu_graph_kernel_nodes", "kernel"))
	testkit.Equal(t, "nodes of the sine", sines, sineNodes)

	unsplit := metrics.By("gpu_graph_unsplit_seconds_total", "graph")
	for graph, seconds := range metrics.By("gpu_graph_seconds_total", "graph") {
		testkit.Near(t, "the unsplit time of "+graph, unsplit[graph], seconds, 0.001)
	}
}

// twoGraphs returns the labels of the long and the short graph. The long one is made first, so its number is lower.
func twoGraphs(t *testing.T, metrics totals.Totals) (long, short string) {
	labels := slices.Sorted(maps.Keys(metrics.By("gpu_graph_launches_total", "graph")))
	if len(labels) != 2 {
		t.Fatalf("graphs %q, want two", labels)
	}
	if len(labels[0]) > len(labels[1]) { // as "graph 10" is sorted before "graph 9"
		slices.Reverse(labels)
	}
	return labels[0], labels[1]
}

func splitSeconds(metrics totals.Totals) (products, sines float64) {
	return productsAndSines(metrics.By("gpu_graph_kernel_seconds_total", "kernel"))
}

// productsAndSines takes all but the sine for a product, whose kernel's name depends on the GPU.
func productsAndSines(byKernel map[string]float64) (products, sines float64) {
	for label, value := range byKernel {
		if strings.Contains(label, "sin") {
			sines += value
		} else {
			products += value
		}
	}
	return products, sines
}
