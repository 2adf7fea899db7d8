//go:build gpu

package gpu

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// smiReadings are nvidia-smi's readings of GPU 0, in its units.
type smiReadings struct {
	busyPercent, usedMiB, totalMiB, watts, limitWatts, celsius, smMHz, memoryMHz float64
}

func readSMI(t *testing.T) smiReadings {
	out := testkit.Output(t, nvidiaSMI(
		"utilization.gpu,memory.used,memory.total,power.draw,power.limit,temperature.gpu,clocks.sm,clocks.mem"))
	var r smiReadings
	scan(t, strings.ReplaceAll(out, ",", ""),
		&r.busyPercent, &r.usedMiB, &r.totalMiB, &r.watts, &r.limitWatts, &r.celsius, &r.smMHz, &r.memoryMHz)
	return r
}

func TestReadingsAgreeWithNvidiaSMI(t *testing.T) {
	e := e2e.Start(t, nil, "serve", "--no-drain", "--dcgm", "--device.interval=500ms")
	burnerEnv := []string{"GPULOG_DIR=" + testkit.MemoryDir(t), "GPULOG_WORKLOAD=burner"}
	testkit.Start(t, testkit.Command(burnerEnv, built("meters"), "energy"))
	time.Sleep(5 * time.Second) // until the load is steady

	smi := readSMI(t)
	metrics := e.Scrape(t)
	busy := smi.busyPercent / 100
	used := smi.usedMiB * mib
	for _, c := range []struct {
		family       string
		label, value string // that choose among the GPU's series, if it has several
		want         float64
		within       float64 // a share of want
	}{
		{family: "gpu_device_utilization_ratio", want: busy, within: 0.05},
		{family: "gpu_device_memory_used_bytes", want: used, within: 0.01},
		{family: "gpu_device_memory_capacity_bytes", want: smi.totalMiB * mib, within: 1e-4},
		{family: "gpu_device_power_watts", want: smi.watts, within: 0.05},
		{family: "gpu_device_power_limit_watts", want: smi.limitWatts},
		{family: "gpu_device_temperature_celsius", label: "sensor", value: "gpu", want: smi.celsius, within: 0.05},
		{family: "gpu_device_clock_hertz", label: "clock", value: "sm", want: smi.smMHz * 1e6, within: 0.05},
		{family: "DCGM_FI_DEV_FB_USED", want: smi.usedMiB, within: 0.01},
		{family: "DCGM_FI_DEV_MEM_CLOCK", want: smi.memoryMHz},
		{family: "DCGM_FI_PROF_GR_ENGINE_ACTIVE", want: busy, within: 0.05},
		{family: "gpu_device_process_memory_bytes", label: "workload", value: "burner", want: used, within: 0.05},
		{family: "gpu_device_process_utilization_ratio", label: "workload", value: "burner", want: busy, within: 0.1},
		{family: "gpu_device_readings_dropped_total", want: 0},
	} {
		labels := []string{"gpu"}
		key := "0"
		if c.label != "" {
			labels = append(labels, c.label)
			key += " " + c.value
		}
		got := testkit.Present(t, c.family, metrics.By(c.family, labels...), key)
		testkit.Near(t, c.family, got, c.want, c.within)
	}

	t.Logf("%+v\n%s", smi, testkit.Output(t, e2e.Command(t, nil, "check")))
	status := testkit.ReadFile(t, fmt.Sprintf("/proc/%d/status", e.Process.Process.Pid))
	_, resident, _ := strings.Cut(status, "VmRSS:")
	t.Logf("resident: %.70q", resident)
	keepScrape(t, e)
}

// keepScrape saves a scrape under -save, to become a fixture.
func keepScrape(t *testing.T, e *e2e.Exporter) {
	if *save == "" {
		return
	}
	response := testkit.Must(http.Get(e.URL()))(t)
	defer func() { _ = response.Body.Close() }()
	text := testkit.Must(io.ReadAll(response.Body))(t)
	testkit.Check(t, os.WriteFile(filepath.Join(*save, "scrape.prom"), text, 0o644))
}
