//go:build cgo && linux

package nvml

import (
	"maps"
	"slices"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// instance is what a reader remembers of one compute instance.
type instance struct {
	*unit
	profile string
	layout  device.Values // its size and place, which never change
}

func (r *reader) readInstances(slowRowsToo bool, dropped *device.Dropped) []device.Part {
	var parts []device.Part
	gone := maps.Clone(r.instances)
	count, _ := r.handle.GetMaxMigDeviceCount()
	for i := range count {
		handle, ret := r.handle.GetMigDeviceHandleByIndex(i)
		if ret != nvml.SUCCESS {
			continue
		}
		part, ok := identifyInstance(handle)
		if !ok {
			dropped.Failed++
			continue
		}
		delete(gone, part.UUID)

		known := r.instanceOf(part, handle)
		part.Usage = r.usage(handle, false)
		part.Values = maps.Clone(known.layout)
		// Compute instances share their GPU instance's memory and counters, so only the first reports them.
		if !slices.ContainsFunc(parts, func(p device.Part) bool { return p.Instance == part.Instance }) {
			values, _ := known.read(slowRowsToo, dropped)
			maps.Copy(part.Values, values)
		}
		parts = append(parts, part)
	}

	for uuid, known := range gone {
		known.gpm.drop()
		delete(r.instances, uuid)
	}
	return parts
}

func identifyInstance(handle nvml.Device) (part device.Part, ok bool) {
	uuid, uuidResult := handle.GetUUID()
	id, idResult := handle.GetGpuInstanceId()
	if uuidResult != nvml.SUCCESS || idResult != nvml.SUCCESS {
		return part, false
	}
	name, _ := handle.GetName() // such as "NVIDIA H100 MIG 2g.20gb"
	profile := name[strings.LastIndexByte(name, ' ')+1:]
	return device.Part{UUID: text.Label(uuid), Profile: text.Label(profile), Instance: id}, true
}

func (r *reader) instanceOf(part device.Part, handle nvml.Device) *instance {
	known := r.instances[part.UUID]
	if known == nil {
		id := part.Instance
		sample := func(s nvml.GpmSample) nvml.Return { return r.handle.GpmMigSampleGet(id, s) }
		known = &instance{unit: r.newUnit(handle, sample, func(row *reading) bool { return row.perInstance })}
		r.instances[part.UUID] = known
	}
	known.handle = handle
	if len(known.layout) == 0 || known.profile != part.Profile { // an instance that is made anew can get the same UUID
		known.profile = part.Profile
		known.layout = r.instanceLayout(handle, part.Instance)
	}
	return known
}

// instanceLayout leaves out what NVML refuses. The place and the profile's id take privilege.
func (r *reader) instanceLayout(handle nvml.Device, id int) device.Values {
	layout := device.Values{}
	if attributes, ret := handle.GetAttributes(); ret == nvml.SUCCESS {
		layout[device.MIGSlices] = float64(attributes.GpuInstanceSliceCount)
		layout[device.MIGComputeSlices] = float64(attributes.ComputeInstanceSliceCount)
	}
	gpuInstance, ret := r.handle.GetGpuInstanceById(id)
	if ret != nvml.SUCCESS {
		return layout
	}
	if info, ret := gpuInstance.GetInfo(); ret == nvml.SUCCESS {
		layout[device.MIGPlacementStart] = float64(info.Placement.Start)
		layout[device.MIGProfileID] = float64(info.ProfileId)
	}
	return layout
}

// wholeLayout gives the GPU's slices. Each can be an instance.
func (r *reader) wholeLayout() device.Values {
	layout := device.Values{}
	if count, ret := r.handle.GetMaxMigDeviceCount(); ret == nvml.SUCCESS {
		layout[device.MIGSlices] = float64(count)
	}
	return layout
}
