package check

import (
	"context"
	"fmt"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
)

// checkSidecar asks the running sidecar what it sees of its workload.
func checkSidecar(ctx context.Context, o Options) finding {
	families, err := scrape.Fetch(ctx, o.SidecarURL)
	if err != nil {
		return broken("the sidecar does not answer: "+err.Error(),
			"read its log; if its port is taken, choose another with the annotation gpu-exporter/port")
	}

	metrics := totals.New(families)
	running, _ := metrics.Sum("gpu_workload_processes")
	timed, _ := metrics.Sum("gpu_workload_timed_processes")
	unavailable := metrics.By("gpu_workload_processes", "timers")["unavailable"]
	switch {
	case running == 0:
		return absent("no process has started CUDA or logged",
			"if one has, see that its CUDA_INJECTION64_PATH is libgpulog.so, and read its log")
	case unavailable > 0:
		return broken(fmt.Sprintf("%v of %v processes cannot be timed", unavailable, running),
			"read the workload's log; most often its image has no CUPTI")
	default:
		return found(fmt.Sprintf("%v of %v processes are being timed", timed, running))
	}
}
