//go:build cgo && linux

package nvml_test

import (
	"maps"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/prometheus/client_golang/prometheus/testutil"

	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestUnitsUnderBothNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, fake.NewNode(8), fake.Options{DCGMLabels: dcgm.Options{Hostname: "node"}})
		r.expect("gpu_device_sm_active_ratio", "", values{}) // it takes two samples
		time.Sleep(1100 * time.Millisecond)

		for family, each := range (values{
			"gpu_device_up":                        1,
			"gpu_device_xid_errors_total":          0,
			"gpu_device_utilization_ratio":         0.57,
			"DCGM_FI_DEV_GPU_UTIL":                 57,
			"gpu_device_power_watts":               123.456,
			"DCGM_FI_DEV_POWER_USAGE":              123.456,
			"DCGM_FI_DEV_BOARD_POWER_WATTS":        123.456,
			"gpu_device_energy_joules_total":       123,
			"DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION": 123000,
			"gpu_device_memory_used_bytes":         1000<<20 + 7,
			"DCGM_FI_DEV_FB_USED":                  1000,
			"DCGM_FI_DEV_FB_FREE":                  80919,
			"gpu_device_clock_hertz":               3 * 1980e6,
			"DCGM_FI_DEV_SM_CLOCK":                 1980,
			"gpu_device_throttled":                 1,
			"gpu_device_sm_active_ratio":           0.25,
			"DCGM_FI_PROF_PIPE_TENSOR_ACTIVE":      0.25,
			"DCGM_FI_PROF_PCIE_TX_BYTES":           25 << 20,
			"gpu_device_nvlink_bytes_total":        2000 << 10,
			"DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL":   2,
		}) {
			r.expect(family, "", values{"": 8 * each})
		}
		r.expect("gpu_device_fan_speed_ratio", "", values{})
		r.expect("DCGM_FI_DEV_MEMORY_TEMP", "", values{})

		byLabels := r.by("DCGM_FI_DEV_GPU_TEMP",
			"gpu", "UUID", "device", "pci_bus_id", "modelName", "Hostname", "hostname", "DCGM_FI_DRIVER_VERSION")
		testkit.Equal(t, "labels", byLabels["1 GPU-1 nvidia1 00000000:1B:00.0 NVIDIA H100 node node 580.1"], 61)
		for _, problem := range testkit.Must(testutil.GatherAndLint(r))(t) {
			if !strings.HasPrefix(problem.Metric, "DCGM") {
				t.Error(problem)
			}
		}
	})
}

const (
	thermalPolicy   = nvml.FI_DEV_PERF_POLICY_THERMAL
	hardwareThermal = nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN
	powerBrake      = nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN
)

// slowedNode has a different number of seconds in each field of a slowdown.
func slowedNode(driver string) *fake.Node {
	node := fake.NewNode(1)
	node.Driver = driver
	node.GPUs[0].Fields = map[uint32]uint64{
		thermalPolicy: 1e9, hardwareThermal: 3e9, powerBrake: 4e9,
	}
	return node
}

func TestSlowdownTimes(t *testing.T) {
	all := values{"thermal": 1, "hardware_thermal": 3, "power_brake": 4}
	policyAlone := values{"thermal": 1}
	for name, c := range map[string]struct {
		driver string
		lacks  []uint32
		want   values
	}{
		"the first driver that has them":    {driver: "580.82.07", want: all},
		"a minor version of three digits":   {driver: "580.105.08", want: all},
		"a later branch":                    {driver: "590.44", want: all},
		"the ids mean something else":       {driver: "580.65.06", want: policyAlone},
		"a version that cannot be made out": {driver: "", want: policyAlone},
		"a GPU that does not support them": {
			driver: "590.44", lacks: []uint32{hardwareThermal, powerBrake}, want: policyAlone,
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				node := slowedNode(c.driver)
				node.GPUs[0].Lacks = c.lacks
				r := start(t, node, fake.Options{Counters: "DCGM_FI_DEV_THERMAL_VIOLATION, counter,\n"})

				want := values{"power": 0, "sync_boost": 0, "board_limit": 0, "low_utilization": 0, "reliability": 0}
				maps.Copy(want, c.want)
				for range 2 { // the first read, and later ones
					r.expect("gpu_device_throttled_seconds_total", "reason", want)
					r.expect("DCGM_FI_DEV_THERMAL_VIOLATION", "", values{"": 1e9})
					time.Sleep(1100 * time.Millisecond)
				}
			})
		})
	}
}
