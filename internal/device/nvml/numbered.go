//go:build cgo && linux

package nvml

import (
	"encoding/binary"
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// fieldID names one of NVML's numbered fields. For most fields of NVLink the scope is the link.
type fieldID struct{ id, scope uint32 }

// allLinks is the scope that sums a field over the links. Only some fields have it.
const allLinks = math.MaxUint32

// field reads a numbered field that has no scope.
func field(id uint32) source { return scopedField(id, 0) }

func scopedField(id, scope uint32) source {
	key := fieldID{id, scope}
	return source{
		fields: []fieldID{key},
		read:   func(p *pass) (float64, nvml.Return) { return fieldValue(p.fields[key]) },
	}
}

// fetchFields asks for fields in one call, and for each only once. One field can spoil others in that call: on a GPU
// without C2C, its fields leave those of power limits and slowdowns blank. So a field that seems unsupported is asked
// for again, alone.
func fetchFields(handle nvml.Device, ids []fieldID) map[fieldID]nvml.FieldValue {
	byID := make(map[fieldID]nvml.FieldValue, len(ids))
	var distinct []fieldID
	for _, id := range ids {
		if _, listed := byID[id]; !listed {
			byID[id] = nvml.FieldValue{}
			distinct = append(distinct, id)
		}
	}

	for i, f := range askForFields(handle, distinct...) {
		if _, ret := fieldValue(f); unsupported(ret) && len(distinct) > 1 {
			f = askForFields(handle, distinct[i])[0]
		}
		byID[distinct[i]] = f
	}
	return byID
}

func askForFields(handle nvml.Device, ids ...fieldID) []nvml.FieldValue {
	if len(ids) == 0 {
		return nil
	}
	fields := make([]nvml.FieldValue, len(ids))
	for i, id := range ids {
		fields[i] = nvml.FieldValue{FieldId: id.id, ScopeId: id.scope}
	}
	if ret := handle.GetFieldValues(fields); ret != nvml.SUCCESS {
		for i := range fields {
			fields[i].NvmlReturn = uint32(ret)
		}
	}
	return fields
}

// fieldValue decodes the C union that holds a field's value.
func fieldValue(f nvml.FieldValue) (float64, nvml.Return) {
	ret := nvml.Return(f.NvmlReturn)
	bits := binary.NativeEndian.Uint64(f.Value[:])
	if ret == nvml.SUCCESS && neverFilledIn(f) {
		return 0, nvml.ERROR_NOT_SUPPORTED
	}
	switch trueType(f) {
	case nvml.VALUE_TYPE_DOUBLE:
		return math.Float64frombits(bits), ret
	case nvml.VALUE_TYPE_UNSIGNED_SHORT:
		return float64(uint16(bits)), ret
	case nvml.VALUE_TYPE_UNSIGNED_INT:
		return unmarked(uint32(bits)), ret
	case nvml.VALUE_TYPE_SIGNED_INT:
		return float64(int32(bits)), ret
	case nvml.VALUE_TYPE_SIGNED_LONG_LONG:
		return float64(int64(bits)), ret
	default:
		return unmarked(bits), ret
	}
}

// neverFilledIn reports a field that NVML has left blank, with no error. It also does so to ECC's while ECC is off.
func neverFilledIn(f nvml.FieldValue) bool {
	return f == nvml.FieldValue{FieldId: f.FieldId, ScopeId: f.ScopeId}
}

// trueType corrects the type of the whole numbers that some drivers call doubles.
func trueType(f nvml.FieldValue) nvml.ValueType {
	given := nvml.ValueType(f.ValueType)
	switch {
	case given != nvml.VALUE_TYPE_DOUBLE:
		return given
	case f.FieldId <= nvml.FI_DEV_ECC_DBE_AGG_CBU:
		return nvml.VALUE_TYPE_UNSIGNED_LONG_LONG
	case f.FieldId == nvml.FI_DEV_MEMORY_TEMP:
		return nvml.VALUE_TYPE_UNSIGNED_INT
	}
	return given
}
