//go:build cgo && linux

package nvml

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// unit reads the table's rows from a whole GPU or from one MIG instance.
type unit struct {
	handle    nvml.Device
	wanted    []bool        // by row; cleared once NVML says that it has none, or once a constant is known
	constants device.Values // the readings that never change
	gpm       *gpmSamples   // nil before Hopper

	linkTotal float64 // NVLink's counters at the last pass
	linkTime  time.Time
}

// pass is one read of a unit. Readings that come from the same call of NVML share that call.
type pass struct {
	*unit
	time        time.Time
	memory      func() (nvml.Memory_v2, nvml.Return)
	utilization func() (nvml.Utilization, nvml.Return)
	reasons     func() (uint64, nvml.Return)
	fields      map[uint32]nvml.FieldValue
	activity    map[nvml.GpmMetricId]nvml.GpmMetric
}

// gone reports a result that says that the GPU or its driver is no longer there.
func gone(ret nvml.Return) bool {
	switch ret {
	case nvml.ERROR_GPU_IS_LOST, nvml.ERROR_RESET_REQUIRED, nvml.ERROR_UNINITIALIZED,
		nvml.ERROR_DRIVER_NOT_LOADED, nvml.ERROR_LIB_RM_VERSION_MISMATCH, nvml.ERROR_GPU_NOT_FOUND:
		return true
	}
	return false
}

// unsupported reports a result that says that it is no use to ask again.
func unsupported(ret nvml.Return) bool {
	switch ret {
	case nvml.ERROR_NOT_SUPPORTED, nvml.ERROR_FUNCTION_NOT_FOUND, nvml.ERROR_INVALID_ARGUMENT,
		nvml.ERROR_NO_PERMISSION, nvml.ERROR_DEPRECATED:
		return true
	}
	return false
}

// overshoot is how far past its maximum a value is still believed: a ratio from two samples can pass 1 a little.
const overshoot = 1.01

// read returns the readings that can be had. It fails if the device is gone, or answers nothing.
func (u *unit) read(dropped *device.Dropped) (device.Values, error) {
	p := u.beginPass()
	values := make(device.Values, len(readings))
	failure := nvml.SUCCESS
	for i := range readings {
		row := &readings[i]
		if !u.wanted[i] {
			continue
		}

		raw, ret := row.from.read(p)
		value := raw * row.unit.scale
		switch {
		case gone(ret):
			return nil, ret
		case unsupported(ret):
			u.wanted[i] = false
		case ret == notYet:
		case ret != nvml.SUCCESS:
			dropped.Failed++
			failure = ret
		case value >= 0 && value <= row.unit.most*overshoot:
			values[row.name] = min(value, row.unit.most)
			if row.constant {
				u.constants[row.name] = value
				u.wanted[i] = false
			}
		default:
			dropped.Impossible++
		}
	}

	if len(values) == 0 && failure != nvml.SUCCESS {
		return nil, failure
	}
	maps.Copy(values, u.constants)
	return values, nil
}

func (u *unit) beginPass() *pass {
	p := &pass{
		unit:        u,
		time:        time.Now(),
		memory:      sync.OnceValues(u.handle.GetMemoryInfo_v2),
		utilization: sync.OnceValues(u.handle.GetUtilizationRates),
		reasons:     sync.OnceValues(u.handle.GetCurrentClocksThrottleReasons),
	}
	fields, metrics := u.batchedRequests()
	p.fields = u.fetchFields(fields)
	if u.gpm != nil {
		p.activity = u.gpm.advance(metrics)
	}
	return p
}

// batchedRequests returns what the wanted rows need from the two calls that give many values at once.
func (u *unit) batchedRequests() (fields []nvml.FieldValue, metrics []nvml.GpmMetricId) {
	for i := range readings {
		if !u.wanted[i] {
			continue
		}
		from := &readings[i].from
		for _, f := range from.fields {
			if !slices.Contains(fields, f) {
				fields = append(fields, f)
			}
		}
		if from.gpm != 0 {
			metrics = append(metrics, from.gpm)
		}
	}
	return fields, metrics
}

func (u *unit) fetchFields(fields []nvml.FieldValue) map[uint32]nvml.FieldValue {
	if len(fields) == 0 {
		return nil
	}
	ret := u.handle.GetFieldValues(fields)
	byID := make(map[uint32]nvml.FieldValue, len(fields))
	for _, f := range fields {
		if ret != nvml.SUCCESS {
			f.NvmlReturn = uint32(ret)
		}
		byID[f.FieldId] = f
	}
	return byID
}
