//go:build cgo && linux

package nvml

import (
	"maps"
	"slices"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// reader is the device.Reader of one GPU.
type reader struct {
	*session
	index int

	handle nvml.Device // nil until it has been opened
	uuid   string
	facts  gpulog.Facts
	hasGPM bool

	mig       bool
	whole     *unit
	instances map[string]*unit // by UUID
	seenUsage uint64           // the time of the last sample of a process's utilization, in microseconds
}

func (r *reader) open() error {
	handle, ret := r.lib.DeviceGetHandleByIndex(r.index)
	if ret == nvml.SUCCESS {
		r.uuid, ret = handle.GetUUID()
	}
	if ret == nvml.ERROR_NO_PERMISSION { // NVML counts such GPUs too
		return device.ErrDenied
	}
	if ret != nvml.SUCCESS {
		return ret
	}

	r.handle = handle
	r.uuid = text.Label(r.uuid)
	r.facts = readFacts(r.lib, handle)
	if r.has("nvmlGpmQueryDeviceSupport") {
		support, ret := handle.GpmQueryDeviceSupport()
		r.hasGPM = ret == nvml.SUCCESS && support.IsSupportedDevice != 0
	}
	r.subscribe(handle, r.uuid)
	return nil
}

func (r *reader) Read(afterXID bool, dropped *device.Dropped) (device.GPU, error) {
	if r.handle == nil {
		if err := r.open(); err != nil {
			return device.GPU{}, err
		}
	}
	g := device.GPU{Part: device.Part{UUID: r.uuid}, Facts: r.facts}

	r.followMIGMode()
	if afterXID { // a fault can leave GPM's counters stuck at zero
		r.dropSamples()
	}
	values, err := r.whole.read(dropped)
	if err != nil {
		return g, err
	}

	g.Values = values
	if r.mig {
		g.Instances = r.readInstances(dropped)
	} else {
		g.Usage = r.usage(r.handle, true)
	}
	return g, nil
}

// followMIGMode starts afresh on the first read, and whenever MIG has been turned on or off.
func (r *reader) followMIGMode() {
	mode, _, ret := r.handle.GetMigMode()
	mig := ret == nvml.SUCCESS && mode == nvml.DEVICE_MIG_ENABLE
	if r.whole != nil && mig == r.mig {
		return
	}

	r.dropSamples()
	r.mig = mig
	r.instances = map[string]*unit{}
	r.whole = r.newUnit(r.handle, r.handle.GpmSampleGet, func(row *reading) bool { return !mig || !row.perInstance })
}

// newUnit returns a unit that reads the rows that apply to it, that this driver has, and that are needed.
func (r *reader) newUnit(handle nvml.Device, sample sampler, applies func(*reading) bool) *unit {
	u := &unit{handle: handle, constants: device.Values{}}
	if r.hasGPM {
		u.gpm = &gpmSamples{lib: r.lib, take: sample}
	}
	driver := parseRelease(r.facts[device.FactDriver])
	for i := range readings {
		row := &readings[i]
		u.wanted = append(u.wanted, applies(row) && driver.atLeast(row.since) && r.needs(row))
	}
	return u
}

func (r *reader) needs(row *reading) bool {
	if family, _ := device.MetricOf(row.name); family != nil {
		return true
	}
	return r.Also != nil && r.Also(row.name)
}

func (r *reader) readInstances(dropped *device.Dropped) []device.Part {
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

		part.Usage = r.usage(handle, false)
		// Compute instances share their GPU instance's memory and counters, so only the first reports them.
		if !slices.ContainsFunc(parts, func(p device.Part) bool { return p.Instance == part.Instance }) {
			part.Values, _ = r.instanceUnit(part, handle).read(dropped)
		}
		parts = append(parts, part)
	}

	for uuid, u := range gone {
		u.gpm.drop()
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

func (r *reader) instanceUnit(part device.Part, handle nvml.Device) *unit {
	u := r.instances[part.UUID]
	if u == nil {
		id := part.Instance
		sample := func(s nvml.GpmSample) nvml.Return { return r.handle.GpmMigSampleGet(id, s) }
		u = r.newUnit(handle, sample, func(row *reading) bool { return row.perInstance })
		r.instances[part.UUID] = u
	}
	u.handle = handle
	return u
}

func (r *reader) dropSamples() {
	for _, u := range r.instances {
		u.gpm.drop()
	}
	if r.whole != nil {
		r.whole.gpm.drop()
	}
}
