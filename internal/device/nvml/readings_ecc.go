//go:build cgo && linux

package nvml

import (
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// eccReadings are the memory's errors, and their repair.
func eccReadings() []reading {
	return slices.Concat(eccTotalReadings(), eccLocationReadings(), repairReadings())
}

// counted is the row of a numbered field that has a metric, and is the same number in DCGM.
func counted(name string, id uint32, pace pace, dcgmName string) reading {
	return reading{name: name, unit: events, from: field(id), pace: pace, dcgm: dcgm{dcgmName: 1}}
}

func eccTotalReadings() []reading {
	return []reading{
		dcgmOnly("DEV_ECC_CURRENT", field(nvml.FI_DEV_ECC_CURRENT), slow),
		dcgmOnly("DEV_ECC_PENDING", field(nvml.FI_DEV_ECC_PENDING), slow),
		counted("ecc_errors_total/corrected", nvml.FI_DEV_ECC_SBE_VOL_TOTAL, everyPass, "DEV_ECC_SBE_VOL_TOTAL"),
		counted("ecc_errors_total/uncorrected", nvml.FI_DEV_ECC_DBE_VOL_TOTAL, everyPass, "DEV_ECC_DBE_VOL_TOTAL"),
		counted("ecc_lifetime_errors_total/corrected", nvml.FI_DEV_ECC_SBE_AGG_TOTAL, slow, "DEV_ECC_SBE_AGG_TOTAL"),
		counted("ecc_lifetime_errors_total/uncorrected", nvml.FI_DEV_ECC_DBE_AGG_TOTAL, slow, "DEV_ECC_DBE_AGG_TOTAL"),
	}
}

// eccLocationReadings count the errors of each part of the GPU.
// As in DCGM, the older parts come from numbered fields. Newer GPUs have them only by the call that gives the others.
func eccLocationReadings() []reading {
	var rows []reading
	for _, count := range []struct {
		name    string
		kind    nvml.MemoryErrorType
		period  nvml.EccCounterType
		firstID uint32 // that of the L1 cache
	}{
		{"DEV_ECC_SBE_VOL_", nvml.MEMORY_ERROR_TYPE_CORRECTED, nvml.VOLATILE_ECC, nvml.FI_DEV_ECC_SBE_VOL_L1},
		{"DEV_ECC_DBE_VOL_", nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.VOLATILE_ECC, nvml.FI_DEV_ECC_DBE_VOL_L1},
		{"DEV_ECC_SBE_AGG_", nvml.MEMORY_ERROR_TYPE_CORRECTED, nvml.AGGREGATE_ECC, nvml.FI_DEV_ECC_SBE_AGG_L1},
		{"DEV_ECC_DBE_AGG_", nvml.MEMORY_ERROR_TYPE_UNCORRECTED, nvml.AGGREGATE_ECC, nvml.FI_DEV_ECC_DBE_AGG_L1},
	} {
		byCall := func(location nvml.MemoryLocation) source {
			return call(func(d nvml.Device) (uint64, nvml.Return) {
				return d.GetMemoryErrorCounter(count.kind, count.period, location)
			})
		}
		for i, name := range []string{"L1", "L2", "DEV", "REG", "TEX"} { // in the order of the ids and of the locations
			const idsOfALocation = 2 // corrected and uncorrected
			from := field(count.firstID + uint32(i)*idsOfALocation).or(byCall(nvml.MemoryLocation(i)))
			rows = append(rows, dcgmOnly(count.name+name, from, slow))
		}
		rows = append(rows,
			dcgmOnly(count.name+"SHM", byCall(nvml.MEMORY_LOCATION_TEXTURE_SHM), slow),
			dcgmOnly(count.name+"CBU", byCall(nvml.MEMORY_LOCATION_CBU), slow),
			dcgmOnly(count.name+"SRM", byCall(nvml.MEMORY_LOCATION_SRAM), slow))
	}
	return rows
}

var spareRows = newQuery(nvml.Device.GetRowRemapperHistogram)

// repairReadings are slow, since the driver reports an XID when it retires a page or remaps a row.
func repairReadings() []reading {
	type histogram = nvml.RowRemapperHistogramValues
	banks := func(spare string, part func(histogram) uint32) reading {
		return dcgmOnly("DEV_BANKS_REMAP_ROWS_AVAIL_"+spare, partOf(spareRows, part), slow)
	}
	return []reading{
		counted("retired_pages_total/corrected", nvml.FI_DEV_RETIRED_SBE, slow, "DEV_RETIRED_SBE"),
		counted("retired_pages_total/uncorrected", nvml.FI_DEV_RETIRED_DBE, slow, "DEV_RETIRED_DBE"),
		counted("retirement_pending", nvml.FI_DEV_RETIRED_PENDING, slow, "DEV_RETIRED_PENDING"),
		counted("remapped_rows_total/corrected", nvml.FI_DEV_REMAPPED_COR, slow, "DEV_CORRECTABLE_REMAPPED_ROWS"),
		counted("remapped_rows_total/uncorrected", nvml.FI_DEV_REMAPPED_UNC, slow, "DEV_UNCORRECTABLE_REMAPPED_ROWS"),
		counted("remap_pending", nvml.FI_DEV_REMAPPED_PENDING, slow, "DEV_ROW_REMAP_PENDING"),
		counted("remap_failed", nvml.FI_DEV_REMAPPED_FAILURE, slow, "DEV_ROW_REMAP_FAILURE"),
		counted("recovery_action", nvml.FI_DEV_GET_GPU_RECOVERY_ACTION, everyPass, "DEV_GPU_RECOVERY_ACTION"),

		banks("MAX", func(h histogram) uint32 { return h.Max }),
		banks("HIGH", func(h histogram) uint32 { return h.High }),
		banks("PARTIAL", func(h histogram) uint32 { return h.Partial }),
		banks("LOW", func(h histogram) uint32 { return h.Low }),
		banks("NONE", func(h histogram) uint32 { return h.None }),

		{
			name: "sram_threshold_exceeded", unit: yesOrNo, pace: slow,
			from: call(sramExceeded).ifDriverHas("nvmlDeviceGetSramEccErrorStatus"),
			dcgm: dcgm{"DEV_THRESHOLD_SRM": 1},
		},
		dcgmOnly("DEV_MEMORY_UNREPAIRABLE", call(unrepairable).ifDriverHas("nvmlDeviceGetUnrepairableMemoryFlag_v1"), slow),
	}
}

func sramExceeded(d nvml.Device) (uint32, nvml.Return) {
	status, ret := d.GetSramEccErrorStatus()
	return status.BThresholdExceeded, ret
}

func unrepairable(d nvml.Device) (uint32, nvml.Return) {
	status, ret := d.GetUnrepairableMemoryFlag_v1()
	return status.BUnrepairableMemory, ret
}
