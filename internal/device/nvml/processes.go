//go:build cgo && linux

package nvml

import (
	"math"
	"slices"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// firstMemoryMarker is where NVML's markers for "not available" start, in a process's bytes of memory.
const firstMemoryMarker = 1 << 60

// usage returns what each owner's processes use of a GPU or an instance.
func (r *reader) usage(handle nvml.Device, withUtilization bool) []device.Usage {
	compute, _ := handle.GetComputeRunningProcesses()
	graphics, _ := handle.GetGraphicsRunningProcesses()
	running := slices.Concat(compute, graphics)
	if len(running) == 0 {
		return nil
	}
	var utilizations map[uint32]float64
	if withUtilization {
		utilizations = r.utilizations(handle)
	}

	var processes []device.Process
	seen := map[uint32]bool{}
	for _, info := range running {
		if seen[info.Pid] { // it both computes and draws
			continue
		}
		seen[info.Pid] = true

		p := device.Process{PID: int(info.Pid), MemoryBytes: math.NaN(), Utilization: math.NaN()}
		if info.UsedGpuMemory < firstMemoryMarker {
			p.MemoryBytes = float64(info.UsedGpuMemory)
		}
		if utilizations != nil {
			p.Utilization = utilizations[info.Pid]
		}
		processes = append(processes, p)
	}
	return device.UsageByOwner(r.Host, processes)
}

// utilizations returns each process's mean since the last pass, or nil if NVML cannot tell.
// It has no samples of a process that did nothing.
func (r *reader) utilizations(handle nvml.Device) map[uint32]float64 {
	intervalBegan := uint64(time.Now().Add(-r.Interval).UnixMicro())
	samples, ret := handle.GetProcessUtilization(max(r.seenUsage, intervalBegan))
	if ret != nvml.SUCCESS && ret != nvml.ERROR_NOT_FOUND {
		return nil
	}

	means := map[uint32]float64{}
	counts := map[uint32]float64{}
	for _, s := range samples {
		if s.SmUtil > 100 || s.TimeStamp == 0 {
			continue
		}
		counts[s.Pid]++
		means[s.Pid] += (float64(s.SmUtil)/100 - means[s.Pid]) / counts[s.Pid]
		r.seenUsage = max(r.seenUsage, s.TimeStamp)
	}
	return means
}
