package terminal

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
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
	testkit.Equal(t, "section", join(warmUpSection(part, Screen{})),
		`Warm-up took 12.0 s, with 250 launches and 3.00 s of GPU time. The table above leaves it out.
  TIME  CALLS        RAN  KERNEL IN WARM-UP
1.00 s     50  only then  redzone
2.00 s    200  later too  gemm
`)

	steady := ranks(part, part).forKernels()
	for what, c := range map[string]struct {
		totals.Totals
		want []any
	}{
		"a rank":  {steady.Parts["rank 0"], []any{"gemm", 800.0, 7.0, false}},
		"the sum": {steady.sum(), []any{"gemm", 1600.0, 14.0, false}},
	} {
		work := c.Work()
		testkit.Equal(t, what+": kernels", len(work), 1)
		testkit.Equal(t, what, []any{work[0].Name, work[0].Calls, work[0].Seconds, work[0].Estimated}, c.want)
	}
}

func TestTheTableStaysWholeUnlessThatMisleads(t *testing.T) {
	for what, c := range map[string]struct{ old, new, section string }{
		"a short run":            {"step_seconds_total 30", "step_seconds_total 1.5", ""},
		"a rhythm at the end":    {"workload_kernel_seconds_total 3", "workload_kernel_seconds_total 9.5", ""},
		"a scrape":               {"gpu_warmup_", "other_", ""},
		"a warm-up that is tiny": {"workload_kernel_seconds_total 3", "workload_kernel_seconds_total 0.05", "includes it."},
	} {
		part := parse(t, strings.ReplaceAll(tunedRun, c.old, c.new))
		testkit.Equal(t, what+": calls", runOf(part).forKernels().sum().Work()[0].Calls, 1000)
		section := strings.Join(warmUpSection(part, Screen{}), "")
		testkit.Equal(t, what+": has a section", section != "", c.section != "")
		testkit.Contains(t, section, c.section)
	}
}
