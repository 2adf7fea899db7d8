package fake

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestPausingFromInside(t *testing.T) {
	type pauseCase struct {
		name, timers string
		launches     int // the scenarios launch 1, 2 and 4 kernels in turn
		capture      gpulog.Capture
	}
	each(t, map[string]pauseCase{
		"on":               {name: "pause_and_resume", timers: "on", launches: 1 + 4, capture: gpulog.Capturing},
		"paused":           {name: "pause_and_resume", timers: "paused", launches: 4, capture: gpulog.Capturing},
		"off":              {name: "pause_and_resume", timers: "off", capture: gpulog.NotAttached},
		"before CUDA":      {name: "pause_before_cuda", timers: "on", launches: 2, capture: gpulog.Capturing},
		"off, before CUDA": {name: "pause_before_cuda", timers: "off", capture: gpulog.NotAttached},
	}, func(t *testing.T, c pauseCase) {
		r := scenario{program: metered, name: c.name, env: []string{"GPULOG_TIMERS=" + c.timers}}.run(t)
		testkit.Equal(t, "launches", r.timed("empty"), c.launches)
		testkit.Equal(t, "capture", r.Capture, c.capture)
		testkit.Equal(t, "messages", messages(r.Stderr), nil)
	})
}

func TestMemoryIsFollowedDuringAPause(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "pause_and_resume"}.run(t)
	testkit.Equal(t, "MiB", r.peaks(gpulog.DeviceMemory), map[uint8]uint64{0: 32})
}

func TestStartingPaused(t *testing.T) {
	t.Parallel()
	r := scenario{name: "ten_kernels", env: []string{"GPULOG_TIMERS=paused"}}.run(t)
	testkit.Equal(t, "capture", r.Capture, gpulog.Paused)
	testkit.Equal(t, "work", len(r.Work), 0)
}

func TestPausingFromOutside(t *testing.T) {
	t.Parallel()
	s := scenario{name: "three_phases"}.serve(t)
	control := func(timers, state string) {
		testkit.Output(t, e2e.Command(t, nil, "control", "--dir", s.Dir, "--timers", timers))
		testkit.Eventually(t, state, func() bool { return s.Scrape(t).By("gpu_workload_processes", "timers")[state] == 1 })
		s.answer()
	}

	s.program.Await(t, "first")
	s.AwaitSum(t, "gpu_kernel_launches_total", 100) // a process that has gone quiet still flushes
	control("paused", "paused")
	s.program.Await(t, "second")
	control("on", "capturing")
	s.program.Await(t, "third")
	s.answer()

	s.finish(t)
	testkit.Equal(t, "launches", s.Sum(t, "gpu_kernel_launches_total"), 200)
}
