package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// CheckOpenCL runs a build of test/c/opencl.c, on whichever driver env chooses, and returns the
// run that took explicit profiles.
func CheckOpenCL(t *testing.T, env []string, program string) Result {
	began := time.Now().UnixNano()
	r := Run(t, env, "--", program, "plain")
	testkit.Equal(t, "the program's result", r.Stdout, "25\n")
	bytes := map[gpulog.Direction]uint64{}
	for _, w := range r.Work {
		if w.Kind == gpulog.Copy {
			bytes[w.Direction] += w.Bytes
		}
		if w.Queued < began || w.Submitted < w.Queued || w.Start < w.Submitted || w.End > time.Now().UnixNano() || w.Flags != 0 {
			t.Errorf("times out of order, or off the wall clock: %+v", w)
		}
	}
	testkit.Equal(t, "bytes", bytes, map[gpulog.Direction]uint64{gpulog.HostToDevice: 16384, gpulog.DeviceToHost: 1024})
	if kernels := r.Kernels("advance"); len(kernels) != 25 || kernels[0].Grid[0] != 64 {
		t.Errorf("kernels: %+v", kernels)
	}

	r = Run(t, env, "--", program, "profile")
	steps := map[int64]gpulog.Region{}
	for _, g := range r.Readings("sweep") {
		steps[g.Step] = g
	}
	testkit.Equal(t, "the reading in the program", r.Stdout, fmt.Sprintf("%.9f\n", float64(steps[2].DeviceTime)/1e9))
	if late := steps[1]; late.Start-late.Queued < 45e6 || late.End > time.Now().UnixNano() || late.DeviceTime <= 0 {
		t.Errorf("the step that had to wait: %+v", late)
	}
	return r
}
