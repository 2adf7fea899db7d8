package terminal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func gpuSeries(name string, index int, more string, value float64) string {
	return fmt.Sprintf(`gpu_device_%s{gpu="%d",uuid="GPU-%d"%s} %g`, name, index, index, more, value)
}

func TestUnhealthyGPUsOpenTheSummary(t *testing.T) {
	var lines []string
	for index, health := range []float64{0, 10, 30, 10, 10} {
		lines = append(lines, gpuSeries("up", index, "", 1), gpuSeries("health", index, "", health))
	}
	lines = append(lines,
		gpuSeries("health_problem", 1, `,problem="pcie_narrow"`, 10),
		gpuSeries("health_problem", 2, `,problem="xid_119"`, 30),
		`gpu_device_health_problem{gpu="2",uuid="MIG-a",problem="xid_94"} 20`,
	)
	opening, _, _ := strings.Cut(summaryOf(parse(t, lines...), Screen{}), "\n\n")
	testkit.Equal(t, "verdicts", opening, `Health: GPU 2 has the problems xid_119, xid_94: reset the GPU.
Health: GPU 1 has the problem pcie_narrow: have it looked at.
Health: GPU 3 has a problem: have it looked at.
Health: and 1 more.`)
}

func TestGPUsAreNeitherMixedNorAddedToTheirInstances(t *testing.T) {
	nodes := parse(t,
		gpuSeries("up", 0, "", 1),
		gpuSeries("memory_used_bytes", 0, "", 4096),
		gpuSeries("info", 0, `,model="H100"`, 1),
		`gpu_device_memory_used_bytes{gpu="0",uuid="MIG-a"} 1024`,
		`gpu_device_allocation_info{uuid="GPU-0",namespace="a",pod="p"} 1`,
		`gpu_device_up{gpu="0",uuid="GPU-b"} 1`,
		`gpu_device_info{gpu="0",uuid="GPU-b",model="L4"} 1`,
		`gpu_device_allocation_info{uuid="GPU-b",hpc_job="7"} 1`,
		`gpu_workload_busy_seconds_total{uuid="GPU-b",workload="solver"} 1`,
	)
	testkit.Equal(t, "table", Table(reportOf(nodes, 0).Devices(), 0, 0), []string{
		"GPU    MEMORY        USED BY  DEVICE",
		"  0  4.00 KiB            a/p  H100, GPU-0",
		"  0            solver, job 7  L4, GPU-b",
		"",
	})
}
