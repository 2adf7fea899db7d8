package exporter_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// sidecarPool is about the pool under the chart's limit.
const sidecarPool = 54 << 20

func TestShortJobsLeaveNoMemoryBehind(t *testing.T) {
	for name, workloadOf := range map[string]func(job string) string{
		"of one workload":   func(string) string { return "job" },
		"of many workloads": func(job string) string { return job },
	} {
		t.Run(name, func(t *testing.T) {
			memory := testkit.WatchMemory(t, sidecarPool)
			r := newRig(t, exporter.Options{Expiry: time.Nanosecond, Workload: "job"})
			for i := range 200 {
				job := strconv.Itoa(i)
				r.start(workloadOf(job))
				r.launchMany(job+" ", 300, time.Millisecond)
				r.log(gpulog.Gauge, "loss", 1)
				r.end(gpulog.Clean)
				testkit.Must(r.Gather())(t)
			}

			testkit.Equal(t, "shed", memory.Shed(quota.Series), 0)
			testkit.Equal(t, "held for processes", quota.Held(quota.Processes), 0)
			if held := quota.Held(quota.Series); held > 4<<20 { // the history of totals stays
				t.Errorf("it holds %d bytes", held)
			}
		})
	}
}

func TestMoreKernelsInUseThanTheCachesHold(t *testing.T) {
	const (
		kernels = 20_000
		rounds  = 20
	)
	memory := testkit.WatchMemory(t, 16<<20)
	r := newRig(t, exporter.Options{})

	var work []gpulog.Work
	for i := range kernels {
		name := "k" + strconv.Itoa(i)
		if i%20 == 0 {
			name = "hot"
		}
		work = append(work, gpulog.Work{Name: r.process.Intern(name), End: 1000, Count: 1})
	}
	round := func() {
		for batch := range slices.Chunk(work, 1000) {
			r.Consume(&gpulog.Batch{Process: r.process, Work: batch})
		}
	}

	// A launch that makes a row allocates about 20 times.
	if each := testing.AllocsPerRun(rounds-1, round) / kernels; each > 5 {
		t.Errorf("%.1f allocations for each launch", each)
	}
	testkit.Equal(t, "shed", memory.Shed(quota.Series) > 0, true)
	testkit.Near(t, "the hot one", r.launches()["hot"], rounds*kernels/20, 0.1)
	testkit.Equal(t, "totals", sum(t, r.totals(), "gpu_kernel_launches_total"), rounds*kernels)
	memory.CheckHeap(t)
}
