package waste

import (
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// partition is what a scheduler can give out: a whole GPU, or one compute instance under MIG.
// The part of a GPU that is in no instance is one too.
type partition struct {
	uuid        string
	size        float64 // as a share of the GPU
	allocations []pods.Allocation
	usage       []device.Usage

	// These are NaN if they were not measured.
	activity    float64 // the share of the interval in which it worked
	tensor      float64 // its tensor activity, as a share of the whole GPU's tensor cores
	memoryBytes float64
}

func (p *partition) hasUser() bool { return len(p.allocations) > 0 || len(p.usage) > 0 }

// reading returns NaN for one that is absent.
func reading(values device.Values, name string) float64 {
	if value, found := values[name]; found {
		return value
	}
	return math.NaN()
}

// activityOf prefers GPM, which covers the whole interval, to utilization, which covers a second of it or less.
// The video engines work without any kernel.
func activityOf(values device.Values) float64 {
	kernels := reading(values, "graphics_active_ratio")
	if math.IsNaN(kernels) {
		kernels = reading(values, "utilization_ratio")
	}
	return max(kernels, values["engine_utilization_ratio/encoder"], values["engine_utilization_ratio/decoder"])
}

// measure takes its readings. Their tensor activity is that of some share of the GPU.
func (p *partition) measure(values device.Values, share float64) {
	p.activity = activityOf(values)
	p.tensor = share * reading(values, "pipe_active_ratio/tensor")
	p.memoryBytes = reading(values, "memory_used_bytes")
}

// partitionsOf divides a GPU, in sizes that add up to 1. It returns nil if the driver does not give the sizes.
func partitionsOf(g *device.GPU, allocations map[string][]pods.Allocation) []*partition {
	whole := &partition{uuid: g.UUID, size: 1, allocations: allocations[g.UUID], usage: g.Usage, tensor: math.NaN()}
	if len(g.Instances) == 0 {
		whole.measure(g.Values, 1)
		return []*partition{whole}
	}

	total := g.Values[device.MIGSlices]
	free := total
	var all []*partition
	byGPUInstance := map[int][]*partition{}
	for _, instance := range g.Instances {
		own := instance.Values[device.MIGComputeSlices]
		free -= own
		if own == 0 || free < 0 {
			return nil
		}
		p := &partition{uuid: instance.UUID, size: own / total, usage: instance.Usage, tensor: math.NaN()}
		p.allocations = allocations[instance.UUID]
		if len(p.allocations) == 0 {
			p.allocations = whole.allocations
		}
		all = append(all, p)
		byGPUInstance[instance.Instance] = append(byGPUInstance[instance.Instance], p)
	}

	for id, siblings := range byGPUInstance {
		first := slices.IndexFunc(g.Instances, func(p device.Part) bool { return p.Instance == id })
		values := g.Instances[first].Values
		shareReadings(siblings, values, values[device.MIGSlices]/total)
	}
	whole.size = free / total
	return append(all, whole)
}

// shareReadings gives the readings of a GPU instance, which is some share of the GPU, to those of its compute
// instances that have a user.
func shareReadings(siblings []*partition, values device.Values, share float64) {
	working := slices.DeleteFunc(slices.Clone(siblings), func(p *partition) bool { return !p.hasUser() })
	if len(working) == 0 {
		working = siblings
	}
	var workingSize float64
	for _, p := range working {
		workingSize += p.size
	}
	for _, p := range working {
		p.measure(values, share*p.size/workingSize)
	}
}
