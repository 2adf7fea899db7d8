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

func TestReadingsAgreeWithNvidiaSMI(t *testing.T) {
	e := e2e.Start(t, nil, "serve", "--no-drain", "--dcgm", "--device.interval=500ms")
	testkit.Start(t, testkit.Command([]string{"GPULOG_DIR=" + testkit.MemoryDir(t), "GPULOG_WORKLOAD=burner"}, built("meters"), "energy"))
	time.Sleep(5 * time.Second)
	var busy, used, total, power, limit, temperature, clock, memoryClock float64
	out := testkit.Output(t, testkit.Command(nil, "nvidia-smi", "-i", "0", "--format=csv,noheader,nounits",
		"--query-gpu=utilization.gpu,memory.used,memory.total,power.draw,power.limit,temperature.gpu,clocks.sm,clocks.mem"))
	m := e.Scrape(t)
	scan(t, strings.ReplaceAll(out, ",", ""), &busy, &used, &total, &power, &limit, &temperature, &clock, &memoryClock)
	of := func(family string, labels ...string) map[string]float64 {
		return m.By(family, append([]string{"gpu"}, labels...)...)
	}
	for name, c := range map[string][3]float64{
		"utilisation":    {of("gpu_device_utilization_ratio")["0"], busy / 100, 0.05},
		"memory":         {of("gpu_device_memory_used_bytes")["0"], used * (1 << 20), 0.01},
		"capacity":       {of("gpu_device_memory_capacity_bytes")["0"], total * (1 << 20), 1e-4},
		"power":          {of("gpu_device_power_watts")["0"], power, 0.05},
		"limit":          {of("gpu_device_power_limit_watts")["0"], limit, 0},
		"temperature":    {of("gpu_device_temperature_celsius", "sensor")["0 gpu"], temperature, 0.05},
		"clock":          {of("gpu_device_clock_hertz", "clock")["0 sm"], clock * 1e6, 0.05},
		"DCGM memory":    {of("DCGM_FI_DEV_FB_USED")["0"], used, 0.01},
		"DCGM clock":     {of("DCGM_FI_DEV_MEM_CLOCK")["0"], memoryClock, 0},
		"DCGM activity":  {of("DCGM_FI_PROF_GR_ENGINE_ACTIVE")["0"], busy / 100, 0.05},
		"process memory": {of("gpu_device_process_memory_bytes", "workload")["0 burner"], used * (1 << 20), 0.05},
		"process use":    {of("gpu_device_process_utilization_ratio", "workload")["0 burner"], busy / 100, 0.1},
		"dropped":        {of("gpu_device_readings_dropped_total")["0"], 0, 0},
	} {
		testkit.Near(t, name, c[0], c[1], c[2])
	}
	t.Log(out, testkit.Output(t, e2e.Command(t, nil, "check")))
	status := testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", e.Process.Process.Pid)))(t)
	_, resident, _ := strings.Cut(string(status), "VmRSS:")
	t.Logf("resident: %.70q", resident)
	if *save != "" {
		response := testkit.Must(http.Get(e.URL()))(t)
		defer func() { _ = response.Body.Close() }()
		testkit.Check(t, os.WriteFile(filepath.Join(*save, "scrape.prom"), testkit.Must(io.ReadAll(response.Body))(t), 0o644))
	}
}
