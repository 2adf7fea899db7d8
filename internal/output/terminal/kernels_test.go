package terminal

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const graphs = `gpu_graph_kernel_seconds_total{kernel="a"} 3
gpu_graph_launches_total{graph="graph 2"} 5
gpu_graph_untimed_launches_total{graph="graph 2"} 1
gpu_graph_seconds_total{graph="graph 2"} 4
gpu_graph_unsplit_seconds_total{graph="graph 2"} 4
gpu_graph_launches_total{graph="graph 5"} 8
gpu_graph_seconds_total{graph="graph 5"} 4
gpu_graph_unsplit_seconds_total{graph="graph 5"} 1
gpu_graph_kernel_nodes{graph="graph 2",kernel="add"} 2
gpu_graph_kernel_nodes{graph="graph 2",kernel="gemm"} 40
gpu_graph_kernel_nodes{graph="graph 2",kernel="other"} 7`

func TestGraphsAreSplitOrListed(t *testing.T) {
	part := parse(t, kernel("a", 2, 2), graphs)
	testkit.Equal(t, "summary", summaryOf(part, Screen{}), `  TIME  CALLS    MEAN  GRAPH
4.00 s      5  1.00 s  graph 2
4.00 s      8  500 ms  graph 5

SHARE    TIME  CALLS    MEAN  KERNEL
40.0%  4.00 s      5  1.00 s  graph 2, unsplit: 40 × gemm, 2 × add, 7 more
30.0%  3.00 s                 ≈ a (in graphs)
20.0%  2.00 s      2  1.00 s  a
10.0%  1.00 s                 graph 5, unsplit
≈ (in graphs): estimated from a sample of each graph's own launches
To split a graph as it runs: gpu-exporter control --timers exact --for 5s

0 records read; dropped: none
`)

	for _, view := range []string{Summary(ranks(part, part), Screen{}), Compare(ranks(part), ranks(part), Screen{})} {
		testkit.Contains(t, view, "graph 2, unsplit: 40 × gemm, 2 × add, 7 more", "≈ a (in graphs)")
		testkit.Equal(t, "hints", strings.Count(view, "--timers exact"), 1)
	}
}

func TestGraphsOfSeveralWorkloadsStayApart(t *testing.T) {
	testkit.Contains(t, words(summaryOf(parse(t,
		`gpu_graph_unsplit_seconds_total{workload="a",graph="graph 2"} 3`,
		`gpu_graph_unsplit_seconds_total{workload="b",graph="graph 2"} 1`,
	), Screen{})), "WORKLOAD KERNEL 75.0% 3.00 s a graph 2, unsplit 25.0% 1.00 s b graph 2, unsplit")
}

func coverage(kind string, launches, timed, seconds, measured float64) string {
	return fmt.Sprintf(`gpu_coverage_launches_total{kind="%[1]s"} %[2]g
gpu_coverage_timed_launches_total{kind="%[1]s"} %[3]g
gpu_coverage_seconds_total{kind="%[1]s"} %[4]g
gpu_coverage_measured_seconds_total{kind="%[1]s"} %[5]g`, kind, launches, timed, seconds, measured)
}

func TestEstimatesAreMarked(t *testing.T) {
	kernels := kernel("long", 10, 3) + "\n" + kernel("short", 9990, 1)
	exact := parse(t, kernels, coverage("kernel", 10000, 10000, 4, 4))
	light := parse(t, kernels, coverage("kernel", 10000, 25, 4, 3.002),
		`gpu_kernel_measured_seconds_total{kernel="long"} 3`,
		`gpu_kernel_measured_seconds_total{kernel="short"} 0.002`,
	)
	const note = "estimated from 0.25% of launches, with 75.0% of the time; counts are exact"

	testkit.Equal(t, "marks when exact", strings.Contains(summaryOf(exact, Screen{}), "≈"), false)
	testkit.Contains(t, words(summaryOf(light, Screen{})), "300 ms long", "100 µs ≈ short ≈ "+note)
	testkit.Contains(t, words(Summary(ranks(exact, light), Screen{})), "rank 0 long", "rank 0 ≈ short")
	testkit.Contains(t, words(Compare(ranks(light), ranks(exact), Screen{})),
		"+0.0% long", "+0.0% +0.0% +0.0% ≈ short ≈ before, "+note)
}

func TestARegionsEstimatedDeviceTimeIsMarked(t *testing.T) {
	testkit.Contains(t, words(summaryOf(parse(t,
		`gpu_region_calls_total{region="step"} 2`,
		`gpu_region_host_seconds_total{region="step"} 3`,
		`gpu_region_device_seconds_total{region="step"} 2`,
		`gpu_region_estimated_seconds_total{region="step"} 1`,
	), Screen{})), "2 3.00 s ≈ 2.00 s step")
}

func TestCopiesOnTheHostComeLast(t *testing.T) {
	copies := parse(t, coverage("copy", 2160, 20, 0.858, 0.1),
		`gpu_memcpy_bytes_total{direction="host_to_host"} 17200`,
		`gpu_memcpy_bytes_total{direction="memset"} 1024`,
		`gpu_memcpy_seconds_total{direction="host_to_host"} 0.857`,
		`gpu_memcpy_seconds_total{direction="memset"} 0.001`,
		`gpu_memcpy_operations_total{direction="host_to_host"} 2150`,
		`gpu_memcpy_operations_total{direction="memset"} 10`,
	)
	testkit.Equal(t, "table", Table(other(copies, "Copies"), 0, 0), []string{
		"   BYTES     TIME  CALLS  COPIES",
		"1.00 KiB  1.00 ms     10  ≈ memset",
		"16.8 KiB            2150  host to host, not on the GPU",
		"",
	})
}

func TestADeviceIsAtLeastAsBusyAsItsKernels(t *testing.T) {
	node := parse(t,
		`gpu_device_up{gpu="0",uuid="A"} 1`,
		`gpu_device_up{gpu="1",uuid="B"} 1`,
		`gpu_device_utilization_ratio{gpu="0",uuid="A"} 0`,
		`gpu_device_utilization_ratio{gpu="1",uuid="B"} 0.5`,
		`gpu_workload_busy_seconds_total{kind="compute",uuid="A",rank="0"} 3.6`,
		`gpu_workload_busy_seconds_total{kind="compute",uuid="A",rank="1"} 3`,
		`gpu_workload_busy_seconds_total{kind="compute",uuid="B"} 1`,
		`gpu_workload_busy_seconds_total{kind="copy",uuid="B"} 4`,
	)
	busy := func(period time.Duration) string {
		return words(strings.Join(Table(reportOf(node, period).Devices(), 0, 0), " "))
	}
	testkit.Equal(t, "in a period", busy(4*time.Second), "GPU BUSY DEVICE 0 90% 1 50%")
	testkit.Equal(t, "with totals", busy(0), "GPU BUSY DEVICE 0 0% 1 50%")
}
