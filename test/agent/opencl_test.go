package agent

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// onPoCL returns a build of testdata/opencl.c, and the environment that runs it on the processor.
func onPoCL(t *testing.T) (program string, env []string) {
	const driver = "/etc/OpenCL/vendors/pocl.icd"
	if _, err := os.Stat(driver); err != nil {
		testkit.Missing(t, "PoCL")
	}
	program = compile(t, "opencl.c", "opencl", append(testkit.LinkTo(e2e.Library(t)), "-lOpenCL")...)
	return program, []string{"OCL_ICD_VENDORS=" + driver, "POCL_CACHE_DIR=" + t.TempDir()}
}

func TestOpenCLObeysTheSwitches(t *testing.T) {
	t.Parallel()
	program, env := onPoCL(t)
	// The program launches 1 kernel, pauses, launches 10, resumes, and launches 100.
	for timers, want := range map[string]int{"on": 101, "paused": 100, "off": 0} {
		r := e2e.Run(t, append(slices.Clone(env), "GPULOG_TIMERS="+timers), "--", program, "pause")
		testkit.Equal(t, timers+": kernels", len(r.Work), want)
		for _, w := range r.Work {
			testkit.Equal(t, timers+": flags", w.Flags, 0)
		}
		testkit.Equal(t, timers+": its queue shows profiling", r.Stdout, "0\n")
	}
}

func TestOpenCLTimesEveryKindOfCommand(t *testing.T) {
	t.Parallel()
	program, env := onPoCL(t)
	r := e2e.Run(t, env, "--", program, "commands")
	var got []string
	for _, w := range r.Work {
		got = append(got, fmt.Sprint(w.Kind, " ", w.Direction, " ", w.Bytes))
		testkit.Equal(t, "flags", w.Flags, 0)
	}
	testkit.Equal(t, "commands", got, []string{
		"copy host_to_device 100", "copy device_to_host 200", "copy device_to_device 300", "copy memset 400",
		"copy host_to_device 48", "copy device_to_host 48", "copy device_to_device 48",
		"copy host_to_device 192", "copy device_to_host 192",
		"copy device_to_device 192", "copy device_to_device 192", "copy device_to_device 192",
		"copy other 0", "copy other 0", "copy memset 500", "copy other 600", "kernel other 0",
	})
}

func TestOpenCLCountsWhatNeverRan(t *testing.T) {
	t.Parallel()
	program, env := onPoCL(t)
	r := e2e.Run(t, env, "--", program, "blocked")
	testkit.Equal(t, "kernels", len(r.Work), 300)
	for _, w := range r.Work {
		testkit.Equal(t, "flags", w.Flags, gpulog.Untimed)
	}
	testkit.Equal(t, "profiles that were lost", r.Lost(gpulog.Tracer), 1)
}

// The library's worker writes these records, so it cannot also be the one that makes room for them.
func TestWaitingForItsOwnFileLosesNothing(t *testing.T) {
	t.Parallel()
	program, env := onPoCL(t)
	saved := filepath.Join(t.TempDir(), "saved.gpulog")
	env = append(env, "OPENCL_LAYERS="+e2e.Library(t), "GPULOG_DIR="+testkit.MemoryDir(t), "GPULOG_FILE="+saved,
		"GPULOG_WHEN_FULL=wait", "GPULOG_HOST_RING=64K")
	testkit.Output(t, testkit.Command(env, program, "burst"))
	records := e2e.Read(t, saved)
	testkit.Equal(t, "kernels", len(records.Work), 3000)
	testkit.Equal(t, "losses", records.Lost(), 0)
	testkit.Equal(t, "exits", records.Exits, []gpulog.Exit{gpulog.Clean})
}
