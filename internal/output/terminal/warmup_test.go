package terminal

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const tunedRun = `gpu_workload_inferred_step_seconds_total 30
gpu_workload_inferred_warmup_seconds 12
gpu_workload_kernel_seconds_total 10
gpu_kernel_launches_total{kernel="gemm"} 1000
gpu_kernel_seconds_total{kernel="gemm"} 9
gpu_kernel_measured_seconds_total{kernel="gemm"} 9
gpu_kernel_launches_total{kernel="redzone"} 50
gpu_kernel_seconds_total{kernel="redzone"} 1
gpu_kernel_measured_seconds_total{kernel="redzone"} 1
gpu_warmup_workload_kernel_launches_total 250
gpu_warmup_workload_kernel_seconds_total 3
gpu_warmup_kernel_launches_total{kernel="gemm"} 200
gpu_warmup_kernel_seconds_total{kernel="gemm"} 2
gpu_warmup_kernel_launches_total{kernel="redzone"} 50
gpu_warmup_kernel_seconds_total{kernel="redzone"} 1`

func TestTheWarmUpHasASectionOfItsOwn(t *testing.T) {
	part := parse(t, tunedRun)
	testkit.Equal(t, "section", join(Table(reportOf(part, 0).WarmUp(), 0, 0)),
		`Warm-up took 12.0 s, with 250 launches and 3.00 s of GPU time. The table above leaves it out.
  TIME  CALLS        RAN  KERNEL IN WARM-UP
1.00 s     50  only then  redzone
2.00 s    200  later too  gemm
`)

	both := words(Summary(ranks(part, part), Screen{}))
	testkit.Contains(t, both, "14.0 s 8.75 ms 1600 7.00 s 7.00 s 7.00 s rank 0 gemm MIN")
}

func TestTheTableStaysWholeUnlessThatMisleads(t *testing.T) {
	for what, c := range map[string]struct{ old, new, section string }{
		"a short run":            {"step_seconds_total 30", "step_seconds_total 1.5", ""},
		"a rhythm at the end":    {"workload_kernel_seconds_total 3", "workload_kernel_seconds_total 9.5", ""},
		"a scrape":               {"gpu_warmup_", "other_", ""},
		"a warm-up that is tiny": {"workload_kernel_seconds_total 3", "workload_kernel_seconds_total 0.05", "includes it."},
	} {
		part := parse(t, strings.ReplaceAll(tunedRun, c.old, c.new))
		testkit.Equal(t, what+": calls", reportOf(part, 0).Kernels().Rows[0].Cells[2].Value, 1000)
		section := strings.Join(Table(reportOf(part, 0).WarmUp(), 0, 0), "")
		testkit.Equal(t, what+": has a section", section != "", c.section != "")
		testkit.Contains(t, section, c.section)
	}
}
