//go:build gpu

package gpu

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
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

func TestARecordingHoldsDeviceReadings(t *testing.T) {
	recording := filepath.Join(t.TempDir(), "run"+gpulog.Extension)
	began := time.Now().UnixNano()
	testkit.Output(t, e2e.Command(t, nil, "run", "--web.listen-address=127.0.0.1:0", "--device.interval=500ms",
		"--record", recording, "--", built("timers"), "graphs", "3"))
	ended := time.Now().UnixNano()
	keepFile(t, recording, "devices")

	r := e2e.Read(t, recording)
	testkit.Equal(t, "the workload's records are there too", len(r.Work) > 0, true)
	at := slices.IndexFunc(r.Processes, (*gpulog.Process).IsMonitor)
	if at < 0 {
		t.Fatal("the recording has no monitor of devices")
	}
	monitor := r.Processes[at]

	uuid := strings.TrimSpace(testkit.Output(t, nvidiaSMI("uuid")))
	byName := map[string][]float64{} // GPU 0's own readings, from each round
	for _, reading := range r.Readings {
		if reading.Time < began || reading.Time > ended {
			t.Fatalf("%+v is dated outside the run, from %d to %d", reading, began, ended)
		}
		if monitor.UUID(reading.Device) == uuid && reading.Owner == 0 {
			name := monitor.Name(reading.Name)
			byName[name] = append(byName[name], reading.Value)
		}
	}

	highest := func(name string) float64 {
		if len(byName[name]) < 2 {
			t.Fatalf("%s was not read in several rounds: %v", name, byName)
		}
		return slices.Max(byName[name])
	}
	smi := readSMI(t)
	testkit.Near(t, "capacity", highest("memory_capacity_bytes"), smi.totalMiB*mib, 1e-4)
	testkit.Equal(t, "power limit", highest("power_limit_watts"), smi.limitWatts)
	testkit.Equal(t, "it drew power", highest("power_watts") > 0, true)
	testkit.Equal(t, "its SMs had a clock", highest("clock_hertz/sm") > 0, true)
	testkit.Equal(t, "the workload kept it busy", highest("utilization_ratio") > 0, true)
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
