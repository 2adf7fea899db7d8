//go:build cgo && linux

package device

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Part is a whole GPU or a MIG instance, as last read.
type Part struct {
	UUID      string
	Profile   string    // of a MIG instance, such as 1g.10gb
	Instance  int       // its GPU instance
	Values    []float64 // by index in Readings, and NaN where absent; nil if it has none of its own
	Processes []Process
}

// GPU is the state of one GPU.
type GPU struct {
	Part
	Index     int
	Up        bool
	Texts     map[string]string // by the keys of [Texts]
	Instances []Part
	XIDs      []XID // the latest, oldest first
	XIDCounts map[uint64]int
	faults
}

// reader reads one GPU, from a goroutine of its own, for as long as NVML stays initialised.
type reader struct {
	*Monitor
	index     int
	handle    nvml.Device
	texts     map[string]string
	whole     *unit
	mig       bool
	hasGPM    bool
	instances map[string]*unit
	seenUsage uint64
	seenXIDs  int

	started time.Time // of the read under way, or zero; guarded by Monitor.mu
}

func (r *reader) open() error {
	handle, ret := r.lib.DeviceGetHandleByIndex(r.index)
	if ret != nvml.SUCCESS {
		return ret
	}
	if _, ret := handle.GetUUID(); ret != nvml.SUCCESS {
		return ret
	}
	r.handle, r.texts = handle, map[string]string{}
	for name, get := range Texts {
		if s, ret := get(r.lib, handle); ret == nvml.SUCCESS {
			r.texts[name] = text.Label(s)
		}
	}
	if r.lib.Extensions().LookupSymbol("nvmlGpmQueryDeviceSupport") == nil {
		support, ret := handle.GpmQueryDeviceSupport()
		r.hasGPM = ret == nvml.SUCCESS && support.IsSupportedDevice != 0
	}
	if r.events != nil {
		_ = handle.RegisterEvents(nvml.EventTypeXidCriticalError, r.events) // some virtual GPUs have none
	}
	return nil
}

// read returns what can be read now. Its Texts are set as soon as they are known, even with an error.
func (r *reader) read(xids int) (g GPU, err error) {
	if r.handle == nil {
		err = r.open()
	}
	if g.Index, g.Texts, g.UUID = r.index, r.texts, r.texts["DEV_UUID"]; err != nil {
		return g, err
	}
	mode, _, ret := r.handle.GetMigMode()
	if mig := ret == nvml.SUCCESS && mode == nvml.DEVICE_MIG_ENABLE; r.whole == nil || mig != r.mig {
		r.dropSamples()
		r.mig, r.instances = mig, map[string]*unit{}
		r.whole = newUnit(r.lib, r.handle, func(reading *Reading) bool { return r.wants(reading) && (!mig || !reading.Sliced) })
		r.whole.hasGPM, r.whole.sampleTo = r.hasGPM, r.handle.GpmSampleGet
	}
	if xids != r.seenXIDs { // a fault can leave the counters stuck at zero
		r.seenXIDs = xids
		r.dropSamples()
	}
	if g.Values, err = r.whole.read(&g.faults); err != nil {
		return g, err
	}
	if g.Up = true; r.mig {
		g.Instances = r.readInstances(&g.faults)
	} else {
		g.Processes = r.processes(r.handle, true)
	}
	return g, nil
}

func (r *reader) readInstances(f *faults) (parts []Part) {
	n, _ := r.handle.GetMaxMigDeviceCount()
	gone := maps.Clone(r.instances)
	for i := range n {
		handle, ret := r.handle.GetMigDeviceHandleByIndex(i)
		if ret != nvml.SUCCESS {
			continue
		}
		uuid, ret := handle.GetUUID()
		id, other := handle.GetGpuInstanceId()
		if ret != nvml.SUCCESS || other != nvml.SUCCESS {
			f.failed++
			continue
		}
		name, _ := handle.GetName()
		part := Part{UUID: text.Label(uuid), Profile: text.Label(name[strings.LastIndexByte(name, ' ')+1:]), Instance: id, Processes: r.processes(handle, false)}
		delete(gone, uuid)
		// Compute instances share their GPU instance's memory and counters, so only the first reports them.
		if !slices.ContainsFunc(parts, func(p Part) bool { return p.Instance == id }) {
			u := r.instances[uuid]
			if u == nil {
				u = newUnit(r.lib, handle, func(reading *Reading) bool { return r.wants(reading) && reading.Sliced })
				u.hasGPM, u.sampleTo = r.hasGPM, func(s nvml.GpmSample) nvml.Return { return r.handle.GpmMigSampleGet(id, s) }
				r.instances[uuid] = u
			}
			u.handle = handle
			part.Values, _ = u.read(f)
		}
		parts = append(parts, part)
	}
	for uuid, u := range gone {
		u.dropSamples()
		delete(r.instances, uuid)
	}
	return parts
}

func (r *reader) dropSamples() {
	for _, u := range r.instances {
		u.dropSamples()
	}
	if r.whole != nil {
		r.whole.dropSamples()
	}
}
