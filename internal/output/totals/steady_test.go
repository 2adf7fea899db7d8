package totals

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestSteady(t *testing.T) {
	warmedUp := parse(t,
		`gpu_workload_inferred_step_seconds_total{rank="0"} 20`,
		`gpu_workload_elapsed_seconds_total{rank="0"} 30`,
		`gpu_warmup_workload_elapsed_seconds_total{rank="0"} 10`,
		`gpu_line_idle_seconds_total{line="compile"} 0.3`,
		`gpu_line_idle_seconds_total{line="load"} 5`,
		`gpu_warmup_line_idle_seconds_total{line="compile"} 0.29999999999999993`,
		`gpu_kernel_launches_total{kernel="tuner"} 4`,
		`gpu_kernel_seconds_total{kernel="tuner"} 2`,
		`gpu_warmup_kernel_launches_total{kernel="tuner"} 4`,
		`gpu_warmup_kernel_seconds_total{kernel="tuner"} 1.5`,
		`gpu_copy_seconds_total 7`,
	)
	withoutRhythm := parse(t,
		`gpu_workload_elapsed_seconds_total{rank="0"} 1`,
		`gpu_workload_elapsed_seconds_total{rank="1"} 2`,
	)
	_, known := withoutRhythm.Steady()
	testkit.Equal(t, "known with no rhythm", known, false)

	all := Merge(warmedUp, warmedUp, withoutRhythm)
	steady, known := all.Steady()
	testkit.Equal(t, "known", known, true)
	testkit.Equal(t, "elapsed", steady.By("gpu_workload_elapsed_seconds_total", "rank"),
		map[string]float64{"0": 41, "1": 2})
	testkit.Equal(t, "idle", steady.By("gpu_line_idle_seconds_total", "line"),
		map[string]float64{"compile": 0, "load": 10})
	testkit.Equal(t, "a kernel whose time came late", len(steady.Work()), 0)
	testkit.Equal(t, "copies", steady.By("gpu_copy_seconds_total"), map[string]float64{"": 14})
	testkit.Equal(t, "the whole", all.By("gpu_workload_elapsed_seconds_total"), map[string]float64{"": 63})

	_, again := steady.Steady()
	testkit.Equal(t, "a second warm-up", again, false)
}
