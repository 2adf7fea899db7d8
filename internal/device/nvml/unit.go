//go:build cgo && linux

package nvml

import (
	"maps"
	"slices"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// unit reads the table's rows from a whole GPU or from one MIG instance.
type unit struct {
	gpu    *reader
	handle nvml.Device
	rows   []*reading        // a row leaves once NVML says that it has none, or once its constant is known
	kept   device.Values     // the readings that are not taken in every pass
	failed map[*reading]bool // the rows that gave an error when last read; a slow one is read again at once
	gpm    *gpmSamples       // nil before Hopper

	links    links
	counters map[*source]counterSample // at the last pass, for the readings that are rates
}

// pass is one read of a unit. Readings that come from the same call of NVML share that call.
type pass struct {
	*unit
	time     time.Time
	answers  map[any]any // see onceInPass
	fields   map[fieldID]nvml.FieldValue
	activity map[nvml.GpmMetricId]nvml.GpmMetric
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
		nvml.ERROR_NO_PERMISSION, nvml.ERROR_DEPRECATED, nvml.ERROR_ARGUMENT_VERSION_MISMATCH:
		return true
	}
	return false
}

// read returns the readings that can be had. It fails if the device is gone, or answers nothing.
func (u *unit) read(slowRowsToo bool, dropped *device.Dropped) (device.Values, error) {
	p := &pass{unit: u, time: time.Now(), answers: map[any]any{}}
	due := slices.DeleteFunc(slices.Clone(u.rows), func(row *reading) bool { return !slowRowsToo && p.canWait(row) })
	p.fetchBatches(due)
	clear(u.failed)

	values := make(device.Values, len(due)+len(u.kept))
	failure := nvml.SUCCESS
	for _, row := range due {
		delete(u.kept, row.name)
		raw, ret := row.from.read(p)
		value, possible := row.unit.convert(raw)
		switch {
		case gone(ret):
			return nil, failureOf(ret)
		case unsupported(ret):
			u.stopReading(row)
		case ret == notYet:
		case ret != nvml.SUCCESS:
			dropped.Failed++
			u.failed[row] = true
			failure = ret
		case !possible:
			dropped.Impossible++
		default:
			values[row.name] = value
			u.keep(row, value)
		}
	}

	if len(values) == 0 && failure != nvml.SUCCESS {
		return nil, failure
	}
	maps.Copy(values, u.kept)
	return values, nil
}

// keep holds a value for the passes that will not read it.
func (u *unit) keep(row *reading, value float64) {
	if row.pace != everyPass {
		u.kept[row.name] = value
	}
	if row.pace == once {
		u.stopReading(row)
	}
}

func (u *unit) stopReading(row *reading) {
	u.rows = slices.DeleteFunc(u.rows, func(other *reading) bool { return other == row })
}

// canWait reports a row that is left to the next pass that reads the slow rows.
func (p *pass) canWait(row *reading) bool {
	if row.pace != slow || p.failed[row] {
		return false
	}
	if row.hurriedBy == 0 {
		return true
	}
	reasons, _ := throttleReasons.answer(p)
	return reasons&row.hurriedBy == 0
}

// fetchBatches makes the two calls that give many values at once, for what the rows need of them.
func (p *pass) fetchBatches(rows []*reading) {
	var fields []fieldID
	var metrics []nvml.GpmMetricId
	for _, row := range rows {
		fields = append(fields, row.from.fields...)
		if row.from.gpm != 0 {
			metrics = append(metrics, row.from.gpm)
		}
	}

	p.fields = fetchFields(p.handle, fields)
	if p.gpm != nil {
		p.activity = p.gpm.advance(metrics)
	}
}
