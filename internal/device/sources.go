//go:build cgo && linux

package device

import (
	"encoding/binary"
	"fmt"
	"math"
	"strconv"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// source says how NVML gives a reading.
type source struct {
	read   func(*pass) (float64, nvml.Return)
	fields []nvml.FieldValue // fetched for all readings in one call
	gpm    nvml.GpmMetricId  // likewise
	fixed  bool              // it never changes
}

// notYet is the result of a reading that takes two passes, in the first.
const notYet = nvml.ERROR_NO_DATA

type number interface {
	~int | ~int32 | ~uint32 | ~uint64
}

func call[T number](get func(nvml.Device) (T, nvml.Return)) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		v, ret := get(p.handle)
		return float64(v), ret
	}}
}

func callWith[A any, T number](get func(nvml.Device, A) (T, nvml.Return), arg A) source {
	return call(func(d nvml.Device) (T, nvml.Return) { return get(d, arg) })
}

func first(get func(nvml.Device) (uint32, uint32, nvml.Return)) source {
	return call(func(d nvml.Device) (uint32, nvml.Return) {
		v, _, ret := get(d)
		return v, ret
	})
}

func once(s source) source { s.fixed = true; return s }

// nonZero is for a sensor that reads 0 on GPUs that lack it.
func nonZero(s source) source {
	read := s.read
	s.read = func(p *pass) (float64, nvml.Return) {
		v, ret := read(p)
		if v == 0 && ret == nvml.SUCCESS {
			ret = nvml.ERROR_NOT_SUPPORTED
		}
		return v, ret
	}
	return s
}

// withoutGPM is for a slow reading that GPM does better.
func withoutGPM(s source) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		if p.hasGPM {
			return 0, nvml.ERROR_NOT_SUPPORTED
		}
		return s.read(p)
	}}
}

func utilization(memory bool) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		u, ret := p.utilization()
		if memory {
			return float64(u.Memory), ret
		}
		return float64(u.Gpu), ret
	}}
}

func memoryInfo(part func(nvml.Memory_v2) uint64) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		m, ret := p.memory()
		return float64(part(m)), ret
	}}
}

func memoryShare() source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		m, ret := p.memory()
		return float64(m.Used) / float64(m.Total-m.Reserved), ret
	}}
}

func throttleBit(bits uint64) source {
	return source{read: func(p *pass) (float64, nvml.Return) {
		mask, ret := p.reasons()
		if mask &= bits; bits != math.MaxUint64 {
			mask /= bits
		}
		return float64(mask), ret
	}}
}

func field(id uint32) source    { return scoped(id, 0) }
func allLinks(id uint32) source { return scoped(id, math.MaxUint32) }

func scoped(id, scope uint32) source {
	return source{
		fields: []nvml.FieldValue{{FieldId: id, ScopeId: scope}},
		read:   func(p *pass) (float64, nvml.Return) { return fieldValue(p.fields[id]) },
	}
}

func fieldValue(f nvml.FieldValue) (float64, nvml.Return) {
	ret, bits := nvml.Return(f.NvmlReturn), binary.NativeEndian.Uint64(f.Value[:])
	switch nvml.ValueType(f.ValueType) {
	case nvml.VALUE_TYPE_DOUBLE:
		return math.Float64frombits(bits), ret
	case nvml.VALUE_TYPE_UNSIGNED_SHORT:
		return float64(uint16(bits)), ret
	case nvml.VALUE_TYPE_UNSIGNED_INT:
		return float64(uint32(bits)), ret
	case nvml.VALUE_TYPE_SIGNED_INT:
		return float64(int32(bits)), ret
	case nvml.VALUE_TYPE_SIGNED_LONG_LONG:
		return float64(int64(bits)), ret
	default:
		return float64(bits), ret
	}
}

// linkSpeed is how fast the NVLink counters grow, both ways together.
func linkSpeed() source {
	tx, rx := allLinks(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_TX), allLinks(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_RX)
	return source{fields: append(tx.fields, rx.fields...), read: func(p *pass) (float64, nvml.Return) {
		sent, ret := tx.read(p)
		received, other := rx.read(p)
		if ret = max(ret, other); ret != nvml.SUCCESS {
			return 0, ret
		}
		before, since := p.linkTotal, p.linkTime
		if p.linkTotal, p.linkTime = sent+received, p.time; since.IsZero() || p.linkTotal < before {
			return 0, notYet
		}
		return (p.linkTotal - before) / p.time.Sub(since).Seconds(), ret
	}}
}

func gpm(id nvml.GpmMetricId) source {
	return source{gpm: id, read: func(p *pass) (float64, nvml.Return) {
		m, ok := p.activity[id]
		switch {
		case !p.hasGPM:
			return 0, nvml.ERROR_NOT_SUPPORTED
		case !ok:
			return 0, notYet
		case math.IsNaN(m.Value) && m.NvmlReturn == uint32(nvml.SUCCESS):
			return 0, notYet
		}
		return m.Value, nvml.Return(m.NvmlReturn)
	}}
}

func licensed() source {
	return call(func(d nvml.Device) (int, nvml.Return) {
		features, ret := d.GetGridLicensableFeatures()
		for _, f := range features.GridLicensableFeatures[:min(int(features.LicensableFeaturesCount), len(features.GridLicensableFeatures))] {
			if f.FeatureEnabled != 0 && f.FeatureState != 0 {
				return 1, ret
			}
		}
		return 0, ret
	})
}

type textSource = func(nvml.Interface, nvml.Device) (string, nvml.Return)

func deviceText(get func(nvml.Device) (string, nvml.Return)) textSource {
	return func(_ nvml.Interface, d nvml.Device) (string, nvml.Return) { return get(d) }
}

func inforom(object nvml.InforomObject) textSource {
	return deviceText(func(d nvml.Device) (string, nvml.Return) { return d.GetInforomVersion(object) })
}

func busID(d nvml.Device) (string, nvml.Return) {
	pci, ret := d.GetPciInfo()
	return fmt.Sprintf("%08X:%02X:%02X.0", pci.Domain, pci.Bus, pci.Device), ret
}

func minor(d nvml.Device) (string, nvml.Return) {
	n, ret := d.GetMinorNumber()
	return strconv.Itoa(n), ret
}

func brand(d nvml.Device) (string, nvml.Return) {
	b, ret := d.GetBrand()
	name, known := map[nvml.BrandType]string{
		nvml.BRAND_QUADRO: "Quadro", nvml.BRAND_TESLA: "Tesla", nvml.BRAND_NVS: "NVS", nvml.BRAND_GRID: "Grid",
		nvml.BRAND_GEFORCE: "GeForce", nvml.BRAND_TITAN: "Titan", nvml.BRAND_NVIDIA: "NVIDIA", nvml.BRAND_NVIDIA_RTX: "NVIDIA RTX",
	}[b]
	if !known {
		name = "Unknown"
	}
	return name, ret
}
