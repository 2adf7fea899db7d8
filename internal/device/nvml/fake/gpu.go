//go:build cgo && linux

package fake

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
)

// GPU is one device.
type GPU struct {
	*mock.Device
	// Fields holds the values of NVML's numbered fields; the others are 0. Set it before a monitor runs.
	Fields map[uint32]uint64
	// Lacks holds the fields that the GPU does not support. Likewise.
	Lacks []uint32

	Lost   atomic.Bool
	Hung   atomic.Bool
	Denied atomic.Bool   // this process may not open it
	Busy   atomic.Uint32 // percent

	node  *Node
	began time.Time
}

func newGPU(node *Node, index, minor int) *GPU {
	g := &GPU{node: node, began: time.Now()}
	g.Busy.Store(57)
	g.Device = orUnsupported(&mock.Device{
		GetUUIDFunc:                         gives(fmt.Sprint("GPU-", index)),
		GetNameFunc:                         gives("NVIDIA H100"),
		GetMinorNumberFunc:                  gives(minor),
		GetPciInfoFunc:                      gives(nvml.PciInfo{Bus: uint32(0x1a + index)}),
		GetMemoryInfo_v2Func:                gives(memory(1000, 81920)),
		GetPowerUsageFunc:                   gives[uint32](123456),
		GetEnforcedPowerLimitFunc:           gives[uint32](700000),
		GetPcieReplayCounterFunc:            gives(2),
		GetCurrentClocksThrottleReasonsFunc: gives[uint64](nvml.ClocksEventReasonSwPowerCap),
		GetTemperatureFunc:                  givesForAny[nvml.TemperatureSensors, uint32](61),
		GetTemperatureThresholdFunc:         givesForAny[nvml.TemperatureThresholds, uint32](90),
		GetClockInfoFunc:                    givesForAny[nvml.ClockType, uint32](1980),
		GpmQueryDeviceSupportFunc:           gives(nvml.GpmSupport{IsSupportedDevice: 1}),
		GpmSampleGetFunc:                    func(nvml.GpmSample) nvml.Return { return nvml.SUCCESS },
		GpmMigSampleGetFunc:                 func(int, nvml.GpmSample) nvml.Return { return nvml.SUCCESS },
		RegisterEventsFunc:                  func(uint64, nvml.EventSet) nvml.Return { return nvml.SUCCESS },
		GetUtilizationRatesFunc:             g.utilization,
		GetTotalEnergyConsumptionFunc:       g.energy,
		GetFieldValuesFunc:                  g.fieldValues,
	})
	return g
}

// memory is 7 bytes off whole MiB, so that rounding shows.
func memory(usedMiB, totalMiB uint64) nvml.Memory_v2 {
	used := usedMiB<<20 + 7
	return nvml.Memory_v2{Total: totalMiB << 20, Used: used, Free: totalMiB<<20 - used}
}

// result is that of a call that reaches the GPU.
func (g *GPU) result() nvml.Return {
	for g.Hung.Load() {
		time.Sleep(time.Second)
	}
	if g.Lost.Load() {
		return nvml.ERROR_GPU_IS_LOST
	}
	return g.node.result()
}

func (g *GPU) open() (nvml.Device, nvml.Return) {
	ret := g.result()
	if ret == nvml.SUCCESS && g.Denied.Load() {
		return nil, nvml.ERROR_NO_PERMISSION
	}
	return g.Device, ret
}

func (g *GPU) utilization() (nvml.Utilization, nvml.Return) {
	return nvml.Utilization{Gpu: g.Busy.Load()}, g.result()
}

func (g *GPU) milliseconds() uint64 { return uint64(time.Since(g.began).Milliseconds()) }

// energy grows at 123 W.
func (g *GPU) energy() (uint64, nvml.Return) { return 123 * g.milliseconds(), nvml.SUCCESS }

func (g *GPU) fieldValues(fields []nvml.FieldValue) nvml.Return {
	for i := range fields {
		f := &fields[i]
		value := g.Fields[f.FieldId]
		if f.FieldId == nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_TX || f.FieldId == nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_RX {
			// 1,000 KiB a second
			value = g.milliseconds()
		}
		f.ValueType = uint32(nvml.VALUE_TYPE_UNSIGNED_LONG_LONG)
		binary.NativeEndian.PutUint64(f.Value[:], value)
		if slices.Contains(g.Lacks, f.FieldId) {
			f.NvmlReturn = uint32(nvml.ERROR_NOT_SUPPORTED)
		}
	}
	return nvml.SUCCESS
}

// Slice turns MIG on. Each compute instance, MIG-0 and so on, lies in the GPU instance given for it.
func (g *GPU) Slice(instances ...int) {
	g.GetMigModeFunc = func() (int, int, nvml.Return) { return nvml.DEVICE_MIG_ENABLE, 0, nvml.SUCCESS }
	g.GetMaxMigDeviceCountFunc = gives(7)
	g.GetUtilizationRatesFunc = func() (nvml.Utilization, nvml.Return) {
		return nvml.Utilization{}, nvml.ERROR_NOT_SUPPORTED
	}
	g.GetMigDeviceHandleByIndexFunc = func(i int) (nvml.Device, nvml.Return) {
		if i >= len(instances) {
			return nil, nvml.ERROR_NOT_FOUND
		}
		return orUnsupported(&mock.Device{
			GetUUIDFunc:          gives(fmt.Sprint("MIG-", i)),
			GetNameFunc:          gives("NVIDIA H100 MIG 2g.20gb"),
			GetGpuInstanceIdFunc: gives(instances[i]),
			GetMemoryInfo_v2Func: gives(memory(100, 20480)),
		}), nvml.SUCCESS
	}
}

// Run gives the GPU processes, each with 10 MiB and 20% of its time.
func (g *GPU) Run(pids ...uint32) {
	var infos []nvml.ProcessInfo
	var samples []nvml.ProcessUtilizationSample
	for _, pid := range pids {
		infos = append(infos, nvml.ProcessInfo{Pid: pid, UsedGpuMemory: 10 << 20})
		samples = append(samples, nvml.ProcessUtilizationSample{Pid: pid, SmUtil: 20, TimeStamp: 1})
	}
	g.GetComputeRunningProcessesFunc = gives(infos)
	g.GetProcessUtilizationFunc = givesForAny[uint64](samples)
}
