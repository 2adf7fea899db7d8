//go:build cgo && linux

package nvml

import (
	"encoding/binary"
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// source says how NVML gives a reading, in NVML's own unit.
type source struct {
	read   func(*pass) (float64, nvml.Return)
	fields []nvml.FieldValue // that read needs; those of all readings are fetched in one call
	gpm    nvml.GpmMetricId  // likewise
}

// notYet is the result, in the first pass, of a reading that takes two.
const notYet = nvml.ERROR_NO_DATA

type number interface {
	~int | ~int32 | ~uint32 | ~uint64
}

// call reads a function that returns one number.
func call[T number](get func(nvml.Device) (T, nvml.Return)) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		value, ret := get(p.handle)
		return float64(value), ret
	}}
}

// callWith is call for a function with an argument.
func callWith[A any, T number](get func(nvml.Device, A) (T, nvml.Return), argument A) source {
	return call(func(d nvml.Device) (T, nvml.Return) { return get(d, argument) })
}

// codecUtilization reads a function that also returns its sampling period.
func codecUtilization(get func(nvml.Device) (uint32, uint32, nvml.Return)) source {
	return call(func(d nvml.Device) (uint32, nvml.Return) {
		value, _, ret := get(d)
		return value, ret
	})
}

// nonZero is for a sensor that reads 0 on GPUs that lack it.
func nonZero(s source) source {
	read := s.read
	s.read = func(p *pass) (float64, nvml.Return) {
		value, ret := read(p)
		if value == 0 && ret == nvml.SUCCESS {
			return 0, nvml.ERROR_NOT_SUPPORTED
		}
		return value, ret
	}
	return s
}

// pcieSample blocks for 20 ms, so it is left to GPUs that lack GPM.
func pcieSample(direction nvml.PcieUtilCounter) source {
	sample := callWith(nvml.Device.GetPcieThroughput, direction)
	return source{read: func(p *pass) (float64, nvml.Return) {
		if p.gpm != nil {
			return 0, nvml.ERROR_NOT_SUPPORTED
		}
		return sample.read(p)
	}}
}

func utilization(part func(nvml.Utilization) uint32) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		rates, ret := p.utilization()
		return float64(part(rates)), ret
	}}
}

func memory(part func(nvml.Memory_v2) uint64) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		m, ret := p.memory()
		return float64(part(m)), ret
	}}
}

// memoryShare is the share in use of what the driver does not keep.
func memoryShare(p *pass) (float64, nvml.Return) {
	m, ret := p.memory()
	return float64(m.Used) / float64(m.Total-m.Reserved), ret
}

// throttleMask is the mask of all the reasons that hold the clocks down.
func throttleMask(p *pass) (float64, nvml.Return) {
	mask, ret := p.reasons()
	return float64(mask), ret
}

// throttledBy is 1 while one of those reasons holds.
func throttledBy(bit uint64) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		mask, ret := p.reasons()
		if mask&bit != 0 {
			return 1, ret
		}
		return 0, ret
	}}
}

func temperatureLimit(which nvml.TemperatureThresholds) source {
	return callWith(nvml.Device.GetTemperatureThreshold, which)
}

func clock(which nvml.ClockType) source    { return callWith(nvml.Device.GetClockInfo, which) }
func maxClock(which nvml.ClockType) source { return callWith(nvml.Device.GetMaxClockInfo, which) }

// field reads one of NVML's numbered fields.
func field(id uint32) source { return scopedField(id, 0) }

// allLinks reads a field of NVLink, summed over the links.
func allLinks(id uint32) source { return scopedField(id, math.MaxUint32) }

func scopedField(id, scope uint32) source {
	return source{
		fields: []nvml.FieldValue{{FieldId: id, ScopeId: scope}},
		read: func(p *pass) (float64, nvml.Return) {
			f := p.fields[id]
			return fieldValue(f), nvml.Return(f.NvmlReturn)
		},
	}
}

// fieldValue decodes the C union that holds a field's value.
func fieldValue(f nvml.FieldValue) float64 {
	bits := binary.NativeEndian.Uint64(f.Value[:])
	switch nvml.ValueType(f.ValueType) {
	case nvml.VALUE_TYPE_DOUBLE:
		return math.Float64frombits(bits)
	case nvml.VALUE_TYPE_UNSIGNED_SHORT:
		return float64(uint16(bits))
	case nvml.VALUE_TYPE_UNSIGNED_INT:
		return float64(uint32(bits))
	case nvml.VALUE_TYPE_SIGNED_INT:
		return float64(int32(bits))
	case nvml.VALUE_TYPE_SIGNED_LONG_LONG:
		return float64(int64(bits))
	default:
		return float64(bits)
	}
}

// linkSpeed is how fast the NVLink counters grow, both ways together.
func linkSpeed() source {
	transmit := allLinks(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_TX)
	receive := allLinks(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_RX)
	read := func(p *pass) (float64, nvml.Return) {
		sent, ret := transmit.read(p)
		if ret != nvml.SUCCESS {
			return 0, ret
		}
		received, ret := receive.read(p)
		if ret != nvml.SUCCESS {
			return 0, ret
		}

		growth := sent + received - p.linkTotal
		since := p.linkTime
		p.linkTotal = sent + received
		p.linkTime = p.time
		if since.IsZero() || growth < 0 {
			return 0, notYet
		}
		return growth / p.time.Sub(since).Seconds(), nvml.SUCCESS
	}
	return source{fields: append(transmit.fields, receive.fields...), read: read}
}

// gpm reads one of GPM's metrics of the time since the last pass.
func gpm(id nvml.GpmMetricId) source {
	return source{gpm: id, read: func(p *pass) (float64, nvml.Return) {
		if p.gpm == nil {
			return 0, nvml.ERROR_NOT_SUPPORTED
		}
		m, fetched := p.activity[id]
		ret := nvml.Return(m.NvmlReturn)
		if !fetched || ret == nvml.SUCCESS && math.IsNaN(m.Value) {
			return 0, notYet
		}
		return m.Value, ret
	}}
}

// licensed is 1 for a virtual GPU that holds a licence.
func licensed(d nvml.Device) (int, nvml.Return) {
	list, ret := d.GetGridLicensableFeatures()
	count := min(int(list.LicensableFeaturesCount), len(list.GridLicensableFeatures))
	for _, feature := range list.GridLicensableFeatures[:count] {
		if feature.FeatureEnabled != 0 && feature.FeatureState != 0 {
			return 1, ret
		}
	}
	return 0, ret
}
