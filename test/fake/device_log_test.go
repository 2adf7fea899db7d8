package fake

import (
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestDeviceLogFollowsTheLevel(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "log_levels"}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "reports", r.reports, reports{"same log again": 1})
	testkit.Equal(t, "lines", r.Messages(), []string{"value 1", "value 3"})
	for _, w := range r.Work {
		if w.Kind == gpulog.Copy && w.Direction == gpulog.HostToDevice {
			t.Errorf("the library's own copy counts as the workload's: %+v", w)
		}
	}
}

func TestDeviceLogLevelFromOutside(t *testing.T) {
	t.Parallel()
	s := scenario{program: metered, name: "log_level_from_outside"}.serve(t)
	s.program.Await(t, "opened")
	testkit.Output(t, e2e.Command(t, nil, "control", "--dir", s.Dir, "--level", "warn"))
	s.answer()
	s.finish(t)
	testkit.Equal(t, "records", s.Scrape(t).By("gpu_log_records_total", "level"), map[string]float64{"info": 1})
}

func TestEachContextHasALog(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "log_in_two_contexts"}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "lines", slices.Sorted(slices.Values(r.Messages())), []string{"value 1", "value 2"})
}

func TestOpeningTheLogSparesACapture(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "log_opened_during_capture"}.run(t)
	testkit.Equal(t, "reports", r.reports, reports{"has a log": 1, "capture": 0})
}

func TestProgramReadsItsOwnDeviceLog(t *testing.T) {
	t.Parallel()
	s := scenario{program: metered, name: "read_own_log", env: []string{"GPULOG_RING=4K"}}
	output := testkit.Output(t, s.injected(t, testkit.MemoryDir(t)))
	testkit.Equal(t, "reports", parseReports(output), reports{"sum": 210})
}

func TestDeviceLogAndKernelsReachAFile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "saved")
	s := scenario{program: metered, name: "log_levels", env: []string{"GPULOG_FILE=" + path}}
	testkit.Output(t, s.injected(t, testkit.MemoryDir(t)))
	saved := e2e.Read(t, path)
	testkit.Equal(t, "lines", saved.Messages(), []string{"value 1", "value 3"})
	testkit.Equal(t, "launches", len(saved.Kernels("read_clock")), 2)
}

var noLog = reports{"has a log": 0, "and at the second try": 0}

func TestDeviceLogSaysWhyItCannotOpen(t *testing.T) {
	type failure struct{ script, says string }
	each(t, map[string]failure{
		"no GPU":       {script: "gpus=0", says: "CUDA_ERROR_NO_DEVICE"},
		"no context":   {script: "cuDevicePrimaryCtxRetain=2", says: "CUDA_ERROR_OUT_OF_MEMORY"},
		"registration": {script: "cuMemHostRegister_v2=1", says: "CUDA_ERROR_INVALID_VALUE"},
		"no memory":    {script: "cuMemAlloc_v2=2", says: "CUDA_ERROR_OUT_OF_MEMORY"},
		"copy":         {script: "cuMemcpyHtoDAsync_v2=700", says: "CUDA_ERROR_ILLEGAL_ADDRESS"},
	}, func(t *testing.T, c failure) {
		r := scenario{program: metered, name: "open_log", script: c.script}.run(t)
		testkit.Equal(t, "reports", r.reports, noLog)
		r.saidOnce(t, "cannot open a log on the GPU", c.says)
	})
}

func TestDeviceLogNeedsATmpfs(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "open_log"}.run(t, "--dir", diskDir(t))
	testkit.Equal(t, "reports", r.reports, noLog)
	r.saidOnce(t, "is not on a tmpfs")
}

func TestDeviceLogNeedsRoomInTheFolder(t *testing.T) {
	t.Parallel()
	r := scenario{program: metered, name: "open_log", env: []string{"GPULOG_BUDGET=4", "GPULOG_RING=4M"}}.run(t)
	testkit.Equal(t, "reports", r.reports, noLog)
	r.saidOnce(t, "over its budget")
}

func TestContextsPastTheLimitHaveNoLog(t *testing.T) {
	fakesOnly(t) // a real context takes half a GiB
	t.Parallel()
	r := scenario{program: metered, name: "seventy_contexts", env: []string{"GPULOG_RING=4K", "GPULOG_BUDGET=100"}}.run(t)
	testkit.Equal(t, "reports", r.reports, reports{"logs": 63})
	r.saidOnce(t, "more than 63 CUDA contexts")
}

func TestAnchorsTieTheDeviceClockToTheWallClock(t *testing.T) {
	const lag = 300 * time.Millisecond // of the fake's clock
	t.Parallel()
	r := scenario{program: metered, name: "anchors", env: []string{"FAKE_SCRIPT=driver.clock_lag_ms=300"}}.run(t)
	r.undisturbed(t)
	testkit.Equal(t, "the library's own kernel among the workload's", len(r.Kernels("gpulog_clock")), 0)
	if len(r.Anchors) == 0 || len(r.Logs) < 2 {
		t.Fatalf("%d anchors and %d lines", len(r.Anchors), len(r.Logs))
	}

	anchor := r.Anchors[0]
	first := r.Logs[0]
	last := r.Logs[len(r.Logs)-1]
	testkit.Equal(t, "it lies between the lines", first.Clock < anchor.DeviceTime && anchor.DeviceTime < last.Clock, true)
	if !*onGPU {
		testkit.Near(t, "the lag that it shows", float64(anchor.Start-anchor.DeviceTime), float64(lag), 0.05)
	}
}

func TestProbedModulesGetTheLog(t *testing.T) {
	t.Parallel()
	ptx := testkit.File(t, "probed.ptx", testkit.Output(t, scenario{name: "probed_ptx"}.alone(t)))
	r := scenario{program: metered, name: "probed_modules", args: []string{ptx}}.run(t)
	testkit.Equal(t, "reports", r.reports, reports{
		"cuModuleLoad": 1, "cuModuleLoadData": 1, "cuModuleLoadDataEx": 1, "cuLibraryLoadData": 1, "cuLibraryLoadFromFile": 1,
	})
}

func TestTheRuntimesOwnFatBinariesAreLeftAlone(t *testing.T) {
	fakesOnly(t)
	t.Parallel()
	r := scenario{program: metered, name: "probed_fat_binaries"}.run(t)
	testkit.Equal(t, "reports", r.reports, reports{"as a module": 1, "as the runtime's library": 0})
}
