//go:build cgo && linux

package nvml_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
)

func TestClockEvents(t *testing.T) {
	const (
		count = "DCGM_EXP_CLOCK_EVENTS_COUNT"
		total = "DCGM_EXP_CLOCK_EVENTS_TOTAL"
	)
	synctest.Test(t, func(t *testing.T) {
		var reasons atomic.Uint64
		node := fake.NewNode(2)
		node.GPUs[0].GetCurrentClocksThrottleReasonsFunc = func() (uint64, nvml.Return) {
			return reasons.Load(), nvml.SUCCESS
		}
		node.GPUs[1].GetCurrentClocksThrottleReasonsFunc = func() (uint64, nvml.Return) { return 0, nvml.ERROR_NOT_SUPPORTED }
		holdFor := func(readings time.Duration, mask uint64) {
			reasons.Store(mask)
			time.Sleep(readings * fake.Interval)
		}

		reasons.Store(nvml.ClocksEventReasonGpuIdle)
		events := &dcgm.ClockEvents{Window: time.Minute}
		r := start(t, node, fake.Options{
			Counters:   count + ", gauge,\n" + total + ", counter,\n",
			DCGMLabels: dcgm.Options{ClockEvents: events},
			Sink:       events,
		})
		time.Sleep(fake.Interval / 2)
		r.expect(total, "gpu clock_event", values{"0 ": 0})

		holdFor(3, nvml.ClocksEventReasonSwPowerCap)
		holdFor(2, 0)
		holdFor(4, nvml.ClocksEventReasonSwPowerCap|nvml.ClocksThrottleReasonHwThermalSlowdown)
		r.expect(count, "gpu clock_event window_size_in_ms",
			values{"0 gpu_idle 60000": 1, "0 power_cap 60000": 7, "0 hw_thermal 60000": 4})

		holdFor(400, 0)
		r.expect(count, "gpu clock_event", values{"0 ": 0})
		r.expect(total, "gpu clock_event", values{"0 power_cap": 2, "0 hw_thermal": 1})
	})
}
