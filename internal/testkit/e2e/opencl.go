package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// CheckOpenCL runs a build of test/c/opencl.c, on whichever driver env chooses. It returns the run that took explicit
// profiles.
func CheckOpenCL(t *testing.T, env []string, program string) Result {
	checkPlainOpenCL(t, env, program)
	return checkOpenCLProfiles(t, env, program)
}

// CheckOpenCLIsUnchanged runs a build of test/c/opencl_observer.c with and without the layer.
func CheckOpenCLIsUnchanged(t *testing.T, env []string, program string) {
	alone := testkit.Output(t, testkit.Command(env, program))
	r := Run(t, env, "--", program)
	testkit.Equal(t, "what the program observes", r.Stdout, alone)

	kernels := r.Kernels("touch")
	testkit.Contains(t, alone, fmt.Sprintf("\n%d launches\n", len(kernels)))
	for _, kernel := range kernels {
		testkit.Equal(t, "a kernel's flags", kernel.Flags, 0)
	}
}

// checkPlainOpenCL checks what the layer sees of a program that knows nothing of it.
func checkPlainOpenCL(t *testing.T, env []string, program string) {
	began := time.Now().UnixNano()
	r := Run(t, env, "--", program, "plain")
	ended := time.Now().UnixNano()
	testkit.Equal(t, "the program's result", r.Stdout, "25\n")

	copied := map[gpulog.Direction]uint64{}
	for _, work := range r.Work {
		if work.Kind == gpulog.Copy {
			copied[work.Direction] += work.Bytes
		}
		inOrder := work.Queued <= work.Submitted && work.Submitted <= work.Start
		duringTheRun := began <= work.Queued && work.End <= ended
		if !inOrder || !duringTheRun || work.Flags != 0 {
			t.Errorf("times out of order, or off the wall clock: %+v", work)
		}
	}
	testkit.Equal(t, "bytes", copied, map[gpulog.Direction]uint64{gpulog.HostToDevice: 16384, gpulog.DeviceToHost: 1024})

	if kernels := r.Kernels("advance"); len(kernels) != 25 || kernels[0].Grid[0] != 64 {
		t.Errorf("kernels: %+v", kernels)
	}
}

func checkOpenCLProfiles(t *testing.T, env []string, program string) Result {
	r := Run(t, env, "--", program, "profile")
	ended := time.Now().UnixNano()

	byStep := map[int64]gpulog.Region{}
	for _, reading := range r.MeterReadings("sweep") {
		byStep[reading.Step] = reading
	}
	exported := fmt.Sprintf("%.9f\n", float64(byStep[2].DeviceTime)/1e9)
	testkit.Equal(t, "the reading in the program", r.Stdout, exported)

	// The program holds step 1 behind a user event for 50 ms.
	held := byStep[1]
	waited := time.Duration(held.Start - held.Queued)
	if waited < 45*time.Millisecond || held.End > ended || held.DeviceTime <= 0 {
		t.Errorf("the step that had to wait: %+v", held)
	}
	return r
}
