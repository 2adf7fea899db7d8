package terminal

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	tenSeconds = "gpu_workload_kernel_seconds_total 10"
	classes    = `gpu_kernel_class_seconds_total{class="matrix_product"} 6
gpu_kernel_class_seconds_total{class="unknown"} 3.99
gpu_kernel_class_seconds_total{class="copy"} 0.01`
	classesInGraphs = `gpu_graph_class_seconds_total{class="matrix_product"} 3
gpu_graph_class_seconds_total{class="unsplit"} 5`
)

func TestSummaryHasTimeByClass(t *testing.T) {
	part := parse(t, kernel("a", 2, 10), tenSeconds, classes)
	const want = "By class: 60.0% matrix product, 39.9% unknown.\n"
	testkit.Contains(t, summaryOf(part, Screen{}), want)
	testkit.Contains(t, Summary(ranks(part, part), Screen{}), want)

	withGraphs := parse(t, kernel("a", 2, 10), tenSeconds, classes, graphs, classesInGraphs)
	testkit.Contains(t, summaryOf(withGraphs, Screen{}),
		"≈ By class: 50.0% matrix product, 27.8% unsplit graphs, 22.2% unknown.")
}

func TestNoClassesWhereTheySayNothing(t *testing.T) {
	work := kernel("a", 2, 10)
	for name, run := range map[string]report.Run{
		"no name is known":     ranks(parse(t, work, tenSeconds, `gpu_kernel_class_seconds_total{class="unknown"} 10`)),
		"a file has none":      ranks(parse(t, work, tenSeconds, classes), parse(t, work, tenSeconds)),
		"its graphs have none": ranks(parse(t, work, tenSeconds, classes), parse(t, graphs)),
	} {
		testkit.Equal(t, name, strings.Contains(Summary(run, Screen{}), "By class"), false)
	}
}
