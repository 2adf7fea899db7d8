package device

import (
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// Process is what one process uses of a device. NaN means not known.
type Process struct {
	PID         int
	MemoryBytes float64
	Utilization float64
}

// maxOwners bounds the series of one device.
const maxOwners = 64

// UsageByOwner sums processes by who runs them. A sum with a part that is not known is absent.
func UsageByOwner(host pods.Host, processes []Process) []Usage {
	var all []Usage
	for _, p := range processes {
		owner := host.Owner(p.PID)
		if len(all) >= maxOwners && indexOfOwner(all, owner) < 0 {
			owner = pods.Owner{Workload: gpulog.Other}
		}
		sums := valuesOf(&all, owner)
		sums[processCount]++
		sums[ProcessMemory] += p.MemoryBytes
		sums[ProcessUtilization] += p.Utilization

		usage := &all[indexOfOwner(all, owner)]
		usage.PIDs = append(usage.PIDs, p.PID)
	}

	for _, usage := range all {
		for name, sum := range usage.Values {
			if math.IsNaN(sum) {
				delete(usage.Values, name)
			}
		}
	}
	return all
}

func indexOfOwner(all []Usage, owner pods.Owner) int {
	return slices.IndexFunc(all, func(u Usage) bool { return u.Owner == owner })
}

// valuesOf returns an owner's values, and adds the owner if it is new.
func valuesOf(all *[]Usage, owner pods.Owner) Values {
	if i := indexOfOwner(*all, owner); i >= 0 {
		return (*all)[i].Values
	}
	values := Values{}
	*all = append(*all, Usage{Owner: owner, Values: values})
	return values
}
