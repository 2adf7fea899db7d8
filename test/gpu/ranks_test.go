//go:build gpu

package gpu

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// The budget is the default one of a container that Docker starts with no --shm-size.
func TestEightRanksFitASmallBudget(t *testing.T) {
	const ranks = 8
	const steps = 20
	r := underRun(t, []string{"GPULOG_BUDGET=32"}, []string{"python3", script("ranks.py"), "launch"})

	var folderBytes int
	scan(t, r.Stdout, &folderBytes)
	names := count(r.Names)
	nameBytes := 0
	for name := range names {
		nameBytes += len(name)
	}
	t.Logf("%d records, %d names of %d bytes, %d KiB of logs", len(r.Work), len(names), nameBytes, folderBytes>>10)

	testkit.Equal(t, "within the budget", folderBytes <= 32*mib, true)
	testkit.Equal(t, "messages", strings.Count(r.Stderr, "gpulog:"), 0)
	testkit.Equal(t, "processes", len(r.Processes), ranks+1)
	testkit.Equal(t, "lines", r.Logged(), ranks*steps)
	testkit.Equal(t, "their kernels", len(r.Kernels("report")), ranks*steps)
	testkit.Equal(t, "kernels with no name", len(r.Kernels(gpulog.Other)), 0)
	testkit.Equal(t, "lost records", r.Lost(), 0)
}

func TestTheSmallestRingTakesLaunchesAtFullSpeed(t *testing.T) {
	r := underRun(t, []string{"GPULOG_HOST_RING=256K"}, []string{built("timers"), "launch", "1000000"})
	testkit.Equal(t, "launches", len(r.Work), 1000000)
	testkit.Equal(t, "lost records", r.Lost(), 0)
}
