//go:build cgo && linux

package device

import (
	"math"
	"slices"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// Process is what the processes of one owner use of a device. NaN means not known.
type Process struct {
	pods.Owner
	MemoryBytes, Utilization float64
}

// maxOwners bounds the series of one device.
const maxOwners = 64

func (r *reader) processes(handle nvml.Device, withUtilization bool) (all []Process) {
	compute, _ := handle.GetComputeRunningProcesses()
	graphics, _ := handle.GetGraphicsRunningProcesses()
	running := slices.Concat(compute, graphics)
	if len(running) == 0 {
		return nil
	}
	var busy map[uint32]float64
	if withUtilization {
		busy = r.utilizations(handle)
	}
	for i, info := range running {
		if slices.ContainsFunc(running[:i], func(p nvml.ProcessInfo) bool { return p.Pid == info.Pid }) {
			continue
		}
		p := Process{r.options.Host.Owner(int(info.Pid)), float64(info.UsedGpuMemory), busy[info.Pid]}
		if info.UsedGpuMemory >= 1<<60 {
			p.MemoryBytes = math.NaN()
		}
		if busy == nil {
			p.Utilization = math.NaN()
		}
		if len(all) >= maxOwners && !slices.ContainsFunc(all, func(q Process) bool { return q.Owner == p.Owner }) {
			p.Owner = pods.Owner{Workload: "other"}
		}
		if at := slices.IndexFunc(all, func(q Process) bool { return q.Owner == p.Owner }); at >= 0 {
			all[at].MemoryBytes += p.MemoryBytes
			all[at].Utilization += p.Utilization
		} else {
			all = append(all, p)
		}
	}
	return all
}

// utilizations returns each process's mean since the last pass, or nil if NVML cannot tell.
// It has no samples of a process that did nothing.
func (r *reader) utilizations(handle nvml.Device) map[uint32]float64 {
	since := max(r.seenUsage, uint64(time.Now().Add(-r.options.Interval).UnixMicro()))
	samples, ret := handle.GetProcessUtilization(since)
	if ret != nvml.SUCCESS && ret != nvml.ERROR_NOT_FOUND {
		return nil
	}
	means, counts := map[uint32]float64{}, map[uint32]float64{}
	for _, s := range samples {
		if s.SmUtil <= 100 && s.TimeStamp > 0 {
			counts[s.Pid]++
			means[s.Pid] += (float64(s.SmUtil)/100 - means[s.Pid]) / counts[s.Pid]
			r.seenUsage = max(r.seenUsage, s.TimeStamp)
		}
	}
	return means
}
