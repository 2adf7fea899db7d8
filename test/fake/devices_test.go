package fake

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// uuid returns that of a fake GPU.
func uuid(gpu int) string { return fmt.Sprintf("GPU-face0102-0304-0506-0708-090a0b0c0d%02x", gpu) }

func skipIfSanitized(t *testing.T) {
	if *sanitizer != "" {
		t.Skip("the exporter cannot load a library that needs a sanitizer")
	}
}

// withDevices starts an exporter that reads the fake NVML, and returns a function that changes the script.
func withDevices(t *testing.T, script, command string, args ...string) (*e2e.Exporter, func(string)) {
	t.Helper()
	skipIfSanitized(t)
	file := filepath.Join(t.TempDir(), "script")
	env := scenario{script: script, env: []string{"FAKE_SCRIPT_FILE=" + file}}.environment(t)
	exporter := e2e.Start(t, env, command, append([]string{"--device.interval=200ms"}, args...)...)
	return exporter, func(words string) {
		testkit.Check(t, os.Rename(testkit.File(t, "next", words), file))
	}
}

// awaitSeries waits for a family to have just some series, by uuid.
func awaitSeries(t *testing.T, e *e2e.Exporter, family string, want map[string]float64) {
	t.Helper()
	var got map[string]float64
	defer func() { testkit.Equal(t, family, got, want) }()
	testkit.Eventually(t, family, func() bool {
		got = e.Scrape(t).By(family, "uuid")
		return maps.Equal(got, want)
	})
}

func TestDevicesAndKernelsShareUUIDs(t *testing.T) {
	t.Parallel()
	// The shell keeps `run` serving after the program has ended.
	e, _ := withDevices(t, "gpus=3 gpu1.watts=150", "run", "--", "sh", "-c", `"$0" three_gpus && exec sleep 100`,
		built(t, plain))
	defer e.Stop(syscall.SIGTERM)

	awaitSeries(t, e, "gpu_device_power_watts", map[string]float64{uuid(0): 300, uuid(1): 150, uuid(2): 300})
	const used = 9 << 30
	awaitSeries(t, e, "gpu_device_memory_used_bytes", map[string]float64{uuid(0): used, uuid(1): used, uuid(2): used})
	e.AwaitSum(t, "gpu_kernel_launches_total", 3)
	busy := e.Scrape(t).By("gpu_workload_busy_seconds_total", "uuid")
	testkit.Equal(t, "busy GPUs", slices.Sorted(maps.Keys(busy)), []string{uuid(0), uuid(1), uuid(2)})
}

func TestALibraryThatIsNamedMayAppearLater(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(t.TempDir(), "lib64")
	e, _ := withDevices(t, "", "serve", "--no-drain", "--device.library", filepath.Join(folder, filepath.Base(nvml)))
	e.AwaitSum(t, "gpu_exporter_driver_up", 0)
	testkit.Check(t, os.Symlink(filepath.Dir(built(t, nvml)), folder))
	awaitSeries(t, e, "gpu_device_up", map[string]float64{uuid(0): 1})
}

func TestXIDAndThenALostGPU(t *testing.T) {
	t.Parallel()
	e, script := withDevices(t, "gpus=2", "serve", "--dcgm", "--dir", testkit.MemoryDir(t))
	awaitSeries(t, e, "gpu_device_up", map[string]float64{uuid(0): 1, uuid(1): 1})

	script("gpu1.xid=79")
	testkit.Eventually(t, "the XID", func() bool {
		return e.Scrape(t).By("gpu_device_xid_code_errors_total", "uuid", "xid")[uuid(1)+" 79"] == 1
	})
	awaitSeries(t, e, "gpu_device_xid_errors_total", map[string]float64{uuid(0): 0, uuid(1): 1})

	script("gpu1.lost=1")
	awaitSeries(t, e, "gpu_device_up", map[string]float64{uuid(0): 1, uuid(1): 0})
	awaitSeries(t, e, "gpu_device_power_watts", map[string]float64{uuid(0): 300})
}

// NVML counts the GPUs that a container may not use, and refuses their handles.
func TestForbiddenGPUIsNotALostOne(t *testing.T) {
	t.Parallel()
	e, _ := withDevices(t, "gpus=3 gpu1.forbidden=1", "serve", "--dir", testkit.MemoryDir(t))
	awaitSeries(t, e, "gpu_device_power_watts", map[string]float64{uuid(0): 300, uuid(2): 300})
	testkit.Equal(t, "up", e.Scrape(t).By("gpu_device_up", "uuid"), map[string]float64{uuid(0): 1, uuid(2): 1})
}
