//go:build cgo && linux

package nvml

import "github.com/NVIDIA/go-nvml/pkg/nvml"

// fieldsRenumbered is the driver of CUDA 13.0 Update 1. Earlier ones give fields 251 to 273 other meanings.
var fieldsRenumbered = release{major: 580, minor: 82}

// readings is the one table behind both the native metrics and DCGM's fields. NVML is called in its order.
var readings = []reading{
	// Utilization.
	{
		name: "utilization_ratio", unit: percent, from: partOf(utilization, func(u nvml.Utilization) uint32 { return u.Gpu }),
		dcgm: dcgm{"DEV_GPU_UTIL": 100, "DEV_GPU_UTIL_RATIO": 1},
	},
	{
		name: "engine_utilization_ratio/memory", unit: percent,
		from: partOf(utilization, func(u nvml.Utilization) uint32 { return u.Memory }),
		dcgm: dcgm{"DEV_MEM_COPY_UTIL": 100, "DEV_MEMORY_UTIL_RATIO": 1},
	},
	{
		name: "engine_utilization_ratio/encoder", unit: percent,
		from: firstOf(nvml.Device.GetEncoderUtilization),
		dcgm: dcgm{"DEV_ENC_UTIL": 100, "DEV_ENC_UTIL_RATIO": 1},
	},
	{
		name: "engine_utilization_ratio/decoder", unit: percent,
		from: firstOf(nvml.Device.GetDecoderUtilization),
		dcgm: dcgm{"DEV_DEC_UTIL": 100, "DEV_DEC_UTIL_RATIO": 1},
	},

	// Memory.
	{
		name: "memory_used_bytes", unit: bytes, perInstance: true,
		from: partOf(memory, func(m nvml.Memory_v2) uint64 { return m.Used }),
		dcgm: dcgm{"DEV_FB_USED": 1.0 / mebibyte, "DEV_FB_USED_BYTES": 1},
	},
	{
		name: "memory_free_bytes", unit: bytes, perInstance: true,
		from: partOf(memory, func(m nvml.Memory_v2) uint64 { return m.Free }),
		dcgm: dcgm{"DEV_FB_FREE": 1.0 / mebibyte, "DEV_FB_FREE_BYTES": 1},
	},
	{
		name: "memory_reserved_bytes", unit: bytes, perInstance: true,
		from: partOf(memory, func(m nvml.Memory_v2) uint64 { return m.Reserved }),
		dcgm: dcgm{"DEV_FB_RESERVED": 1.0 / mebibyte, "DEV_FB_RESERVED_BYTES": 1},
	},
	{
		name: "memory_capacity_bytes", unit: bytes, perInstance: true,
		from: partOf(memory, func(m nvml.Memory_v2) uint64 { return m.Total }),
		dcgm: dcgm{"DEV_FB_TOTAL": 1.0 / mebibyte, "DEV_FB_CAPACITY_BYTES": 1},
	},
	{
		name: "memory_used_ratio", unit: ratio, perInstance: true, from: source{read: memoryShare},
		dcgm: dcgm{"DEV_FB_USED_PERCENT": 1},
	},

	// Power.
	{name: "power_watts", unit: milliwatts, from: call(nvml.Device.GetPowerUsage), dcgm: dcgm{"DEV_POWER_USAGE": 1}},
	{
		name: "power_instant_watts", unit: milliwatts, from: field(nvml.FI_DEV_POWER_INSTANT),
		dcgm: dcgm{"DEV_POWER_USAGE_INSTANT": 1},
	},
	{
		name: "power_limit_watts", unit: milliwatts, from: call(nvml.Device.GetEnforcedPowerLimit),
		dcgm: dcgm{"DEV_ENFORCED_POWER_LIMIT": 1},
	},
	{
		name: "power_setting_watts/present", unit: milliwatts, from: call(nvml.Device.GetPowerManagementLimit),
		dcgm: dcgm{"DEV_POWER_MGMT_LIMIT": 1},
	},
	{
		name: "power_setting_watts/min", unit: milliwatts, pace: once, from: field(nvml.FI_DEV_POWER_MIN_LIMIT),
		dcgm: dcgm{"DEV_POWER_MGMT_LIMIT_MIN": 1},
	},
	{
		name: "power_setting_watts/max", unit: milliwatts, pace: once, from: field(nvml.FI_DEV_POWER_MAX_LIMIT),
		dcgm: dcgm{"DEV_POWER_MGMT_LIMIT_MAX": 1},
	},
	{
		name: "power_setting_watts/default", unit: milliwatts, pace: once,
		from: field(nvml.FI_DEV_POWER_DEFAULT_LIMIT),
		dcgm: dcgm{"DEV_POWER_MGMT_LIMIT_DEF": 1},
	},
	{
		name: "energy_joules_total", unit: millijoules, from: call(nvml.Device.GetTotalEnergyConsumption),
		dcgm: dcgm{"DEV_TOTAL_ENERGY_CONSUMPTION": 1e3, "DEV_GPU_ENERGY_JOULES_TOTAL": 1},
	},

	// Temperature and performance state.
	{
		name: "temperature_celsius/gpu", unit: celsius, from: callWith(nvml.Device.GetTemperature, nvml.TEMPERATURE_GPU),
		dcgm: dcgm{"DEV_GPU_TEMP": 1},
	},
	{
		name: "temperature_celsius/memory", unit: celsius, from: field(nvml.FI_DEV_MEMORY_TEMP).unless(0),
		dcgm: dcgm{"DEV_MEMORY_TEMP": 1},
	},
	{
		name: "temperature_limit_celsius/slowdown", unit: celsius, pace: once,
		from: temperatureLimit(nvml.TEMPERATURE_THRESHOLD_SLOWDOWN),
		dcgm: dcgm{"DEV_SLOWDOWN_TEMP": 1},
	},
	{
		name: "temperature_limit_celsius/shutdown", unit: celsius, pace: once,
		from: temperatureLimit(nvml.TEMPERATURE_THRESHOLD_SHUTDOWN),
		dcgm: dcgm{"DEV_SHUTDOWN_TEMP": 1},
	},
	{
		name: "fan_speed_ratio", unit: fanPercent, from: call(nvml.Device.GetFanSpeed),
		dcgm: dcgm{"DEV_FAN_SPEED": 100, "DEV_FAN_SPEED_RATIO": 1},
	},
	{name: "performance_state", unit: upTo(15), from: call(nvml.Device.GetPerformanceState), dcgm: dcgm{"DEV_PSTATE": 1}},

	// What holds the clocks down now.
	{
		name: "throttle_reasons_mask", unit: bitMask, from: partOf(throttleReasons, func(mask uint64) uint64 { return mask }),
		dcgm: dcgm{"DEV_CLOCKS_EVENT_REASONS": 1},
	},
	{name: "throttled/power", unit: yesOrNo, from: throttledBy(nvml.ClocksEventReasonSwPowerCap)},
	{name: "throttled/thermal", unit: yesOrNo, from: throttledBy(nvml.ClocksEventReasonSwThermalSlowdown)},
	{name: "throttled/hardware", unit: yesOrNo, from: throttledBy(nvml.ClocksThrottleReasonHwSlowdown)},
	{name: "throttled/hardware_thermal", unit: yesOrNo, from: throttledBy(nvml.ClocksThrottleReasonHwThermalSlowdown)},
	{name: "throttled/power_brake", unit: yesOrNo, from: throttledBy(nvml.ClocksThrottleReasonHwPowerBrakeSlowdown)},
	{name: "throttled/sync_boost", unit: yesOrNo, from: throttledBy(nvml.ClocksEventReasonSyncBoost)},
	{name: "throttled/setting", unit: yesOrNo, from: throttledBy(nvml.ClocksEventReasonApplicationsClocksSetting)},

	// How long it has done so.
	{
		name: "throttled_seconds_total/power", unit: nanoseconds, from: field(nvml.FI_DEV_PERF_POLICY_POWER),
		dcgm: dcgm{"DEV_POWER_VIOLATION": 1e9, "DEV_GPU_POWER_THROTTLE_SECONDS_TOTAL": 1},
	},
	{
		// NVML's thermal policy is the slowdown that the driver itself applies. The hardware's follows.
		name: "throttled_seconds_total/thermal", unit: nanoseconds, from: field(nvml.FI_DEV_PERF_POLICY_THERMAL),
		dcgm: dcgm{"DEV_THERMAL_VIOLATION": 1e9, "DEV_GPU_THERMAL_THROTTLE_SECONDS_TOTAL": 1},
	},
	{
		name: "throttled_seconds_total/hardware_thermal", unit: nanoseconds, since: fieldsRenumbered,
		from: field(nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN),
	},
	{
		name: "throttled_seconds_total/power_brake", unit: nanoseconds, since: fieldsRenumbered,
		from: field(nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN),
	},
	{
		name: "throttled_seconds_total/sync_boost", unit: nanoseconds, from: field(nvml.FI_DEV_PERF_POLICY_SYNC_BOOST),
		dcgm: dcgm{"DEV_SYNC_BOOST_VIOLATION": 1e9, "DEV_GPU_SYNC_BOOST_THROTTLE_SECONDS_TOTAL": 1},
	},
	{
		name: "throttled_seconds_total/board_limit", unit: nanoseconds, from: field(nvml.FI_DEV_PERF_POLICY_BOARD_LIMIT),
		dcgm: dcgm{"DEV_BOARD_LIMIT_VIOLATION": 1e9, "DEV_GPU_LIMIT_THROTTLE_SECONDS_TOTAL": 1},
	},
	{
		name: "throttled_seconds_total/low_utilization", unit: nanoseconds,
		from: field(nvml.FI_DEV_PERF_POLICY_LOW_UTILIZATION),
		dcgm: dcgm{"DEV_LOW_UTIL_VIOLATION": 1e9, "DEV_GPU_LOW_UTIL_THROTTLE_SECONDS_TOTAL": 1},
	},
	{
		name: "throttled_seconds_total/reliability", unit: nanoseconds, from: field(nvml.FI_DEV_PERF_POLICY_RELIABILITY),
		dcgm: dcgm{"DEV_RELIABILITY_VIOLATION": 1e9, "DEV_GPU_RELIABILITY_THROTTLE_SECONDS_TOTAL": 1},
	},

	// Memory errors.
	{
		name: "ecc_errors_total/corrected", unit: events, from: field(nvml.FI_DEV_ECC_SBE_VOL_TOTAL),
		dcgm: dcgm{"DEV_ECC_SBE_VOL_TOTAL": 1},
	},
	{
		name: "ecc_errors_total/uncorrected", unit: events, from: field(nvml.FI_DEV_ECC_DBE_VOL_TOTAL),
		dcgm: dcgm{"DEV_ECC_DBE_VOL_TOTAL": 1},
	},
	{
		name: "ecc_lifetime_errors_total/corrected", unit: events, from: field(nvml.FI_DEV_ECC_SBE_AGG_TOTAL),
		dcgm: dcgm{"DEV_ECC_SBE_AGG_TOTAL": 1},
	},
	{
		name: "ecc_lifetime_errors_total/uncorrected", unit: events, from: field(nvml.FI_DEV_ECC_DBE_AGG_TOTAL),
		dcgm: dcgm{"DEV_ECC_DBE_AGG_TOTAL": 1},
	},
	{
		name: "retired_pages_total/corrected", unit: events, from: field(nvml.FI_DEV_RETIRED_SBE),
		dcgm: dcgm{"DEV_RETIRED_SBE": 1},
	},
	{
		name: "retired_pages_total/uncorrected", unit: events, from: field(nvml.FI_DEV_RETIRED_DBE),
		dcgm: dcgm{"DEV_RETIRED_DBE": 1},
	},
	{
		name: "retirement_pending", unit: events, from: field(nvml.FI_DEV_RETIRED_PENDING),
		dcgm: dcgm{"DEV_RETIRED_PENDING": 1},
	},
	{
		name: "remapped_rows_total/corrected", unit: events, from: field(nvml.FI_DEV_REMAPPED_COR),
		dcgm: dcgm{"DEV_CORRECTABLE_REMAPPED_ROWS": 1},
	},
	{
		name: "remapped_rows_total/uncorrected", unit: events, from: field(nvml.FI_DEV_REMAPPED_UNC),
		dcgm: dcgm{"DEV_UNCORRECTABLE_REMAPPED_ROWS": 1},
	},
	{
		name: "remap_pending", unit: events, from: field(nvml.FI_DEV_REMAPPED_PENDING),
		dcgm: dcgm{"DEV_ROW_REMAP_PENDING": 1},
	},
	{
		name: "remap_failed", unit: events, from: field(nvml.FI_DEV_REMAPPED_FAILURE),
		dcgm: dcgm{"DEV_ROW_REMAP_FAILURE": 1},
	},

	// PCIe.
	{
		name: "pcie_link_generation", unit: upTo(16), from: call(nvml.Device.GetCurrPcieLinkGeneration),
		dcgm: dcgm{"DEV_PCIE_LINK_GEN": 1},
	},
	{
		name: "pcie_link_lanes", unit: upTo(64), from: call(nvml.Device.GetCurrPcieLinkWidth),
		dcgm: dcgm{"DEV_PCIE_LINK_WIDTH": 1},
	},
	{
		name: "pcie_link_max_generation", unit: upTo(16), pace: once,
		from: call(nvml.Device.GetMaxPcieLinkGeneration),
		dcgm: dcgm{"DEV_PCIE_MAX_LINK_GEN": 1},
	},
	{
		name: "pcie_link_max_lanes", unit: upTo(64), pace: once, from: call(nvml.Device.GetMaxPcieLinkWidth),
		dcgm: dcgm{"DEV_PCIE_MAX_LINK_WIDTH": 1},
	},
	{
		name: "pcie_bytes_per_second/transmit", unit: mebibytesPerSecond, from: gpm(nvml.GPM_METRIC_PCIE_TX_PER_SEC),
		dcgm: dcgm{"PROF_PCIE_TX_BYTES": 1},
	},
	{
		name: "pcie_bytes_per_second/receive", unit: mebibytesPerSecond, from: gpm(nvml.GPM_METRIC_PCIE_RX_PER_SEC),
		dcgm: dcgm{"PROF_PCIE_RX_BYTES": 1},
	},
	{name: "pcie_sampled_bytes_per_second/transmit", unit: kibibytesPerSecond, from: pcieSample(nvml.PCIE_UTIL_TX_BYTES)},
	{name: "pcie_sampled_bytes_per_second/receive", unit: kibibytesPerSecond, from: pcieSample(nvml.PCIE_UTIL_RX_BYTES)},
	{
		name: "pcie_errors_total/replay", unit: events, from: call(nvml.Device.GetPcieReplayCounter),
		dcgm: dcgm{"DEV_PCIE_REPLAY_COUNTER": 1},
	},
	{name: "pcie_errors_total/correctable", unit: events, from: field(nvml.FI_DEV_PCIE_COUNT_CORRECTABLE_ERRORS)},
	{name: "pcie_errors_total/nonfatal", unit: events, from: field(nvml.FI_DEV_PCIE_COUNT_NON_FATAL_ERROR)},
	{name: "pcie_errors_total/fatal", unit: events, from: field(nvml.FI_DEV_PCIE_COUNT_FATAL_ERROR)},

	// NVLink.
	{name: "nvlink_bytes_total/transmit", unit: kibibytes, from: scopedField(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_TX, allLinks)},
	{name: "nvlink_bytes_total/receive", unit: kibibytes, from: scopedField(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_RX, allLinks)},
	{
		name: "nvlink_both_ways_bytes_per_second", unit: kibibytesPerSecond,
		from: rate(sum(
			scopedField(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_TX, allLinks),
			scopedField(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_RX, allLinks))),
		dcgm: dcgm{"DEV_NVLINK_BANDWIDTH_TOTAL": 1.0 / kibibyte / 1000, "DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND": 1},
	},
	{
		name: "nvlink_bytes_per_second/transmit", unit: mebibytesPerSecond,
		from: gpm(nvml.GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC),
		dcgm: dcgm{"PROF_NVLINK_TX_BYTES": 1},
	},
	{
		name: "nvlink_bytes_per_second/receive", unit: mebibytesPerSecond,
		from: gpm(nvml.GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC),
		dcgm: dcgm{"PROF_NVLINK_RX_BYTES": 1},
	},
	{
		name: "nvlink_errors_total/crc_flit", unit: events, from: field(nvml.FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL),
		dcgm: dcgm{"DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL": 1},
	},
	{
		name: "nvlink_errors_total/crc_data", unit: events, from: field(nvml.FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL),
		dcgm: dcgm{"DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL": 1},
	},
	{
		name: "nvlink_errors_total/replay", unit: events, from: field(nvml.FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL),
		dcgm: dcgm{"DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL": 1},
	},
	{
		name: "nvlink_errors_total/recovery", unit: events, from: field(nvml.FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL),
		dcgm: dcgm{"DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL": 1},
	},

	// Activity, from GPM.
	{
		name: "graphics_active_ratio", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_GRAPHICS_UTIL),
		dcgm: dcgm{"PROF_GR_ENGINE_ACTIVE": 1},
	},
	{
		name: "sm_active_ratio", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_SM_UTIL),
		dcgm: dcgm{"PROF_SM_ACTIVE": 1},
	},
	{
		name: "sm_occupancy_ratio", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_SM_OCCUPANCY),
		dcgm: dcgm{"PROF_SM_OCCUPANCY": 1},
	},
	{
		name: "dram_active_ratio", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_DRAM_BW_UTIL),
		dcgm: dcgm{"PROF_DRAM_ACTIVE": 1},
	},
	{
		name: "pipe_active_ratio/tensor", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_ANY_TENSOR_UTIL),
		dcgm: dcgm{"PROF_PIPE_TENSOR_ACTIVE": 1},
	},
	{
		name: "pipe_active_ratio/fp64", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_FP64_UTIL),
		dcgm: dcgm{"PROF_PIPE_FP64_ACTIVE": 1},
	},
	{
		name: "pipe_active_ratio/fp32", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_FP32_UTIL),
		dcgm: dcgm{"PROF_PIPE_FP32_ACTIVE": 1},
	},
	{
		name: "pipe_active_ratio/fp16", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_FP16_UTIL),
		dcgm: dcgm{"PROF_PIPE_FP16_ACTIVE": 1},
	},
	{
		name: "pipe_active_ratio/integer", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_INTEGER_UTIL),
		dcgm: dcgm{"PROF_PIPE_INT_ACTIVE": 1},
	},
	{
		name: "tensor_active_ratio/imma", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_IMMA_TENSOR_UTIL),
		dcgm: dcgm{"PROF_PIPE_TENSOR_IMMA_ACTIVE": 1},
	},
	{
		name: "tensor_active_ratio/hmma", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_HMMA_TENSOR_UTIL),
		dcgm: dcgm{"PROF_PIPE_TENSOR_HMMA_ACTIVE": 1},
	},
	{
		name: "tensor_active_ratio/dfma", unit: percent, perInstance: true, from: gpm(nvml.GPM_METRIC_DFMA_TENSOR_UTIL),
		dcgm: dcgm{"PROF_PIPE_TENSOR_DFMA_ACTIVE": 1},
	},

	// Health.
	{name: "recovery_action", unit: events, from: field(nvml.FI_DEV_GET_GPU_RECOVERY_ACTION)},
	{name: "fabric_state", unit: events, from: inFabric(fabricState)},
	{name: "fabric_error", unit: yesOrNo, from: inFabric(fabricError)},
	{name: "fabric_health", unit: events, from: inFabric(fabricHealth)},
	{name: "nvlink_links/up", unit: events, from: partOf(linkStates, func(t linkTally) int { return t.up })},
	{name: "nvlink_links/down", unit: events, from: partOf(linkStates, func(t linkTally) int { return t.down })},
	{
		name: "sram_threshold_exceeded", unit: yesOrNo,
		from: call(sramExceeded).ifDriverHas("nvmlDeviceGetSramEccErrorStatus"),
	},

	// Virtual GPUs.
	{name: "licensed", unit: yesOrNo, from: call(licensed), dcgm: dcgm{"DEV_VGPU_LICENSE_STATUS": 1}},

	// Clocks.
	{
		name: "clock_hertz/sm", unit: megahertz, from: clock(nvml.CLOCK_SM),
		dcgm: dcgm{"DEV_SM_CLOCK": 1e-6, "DEV_SM_CLOCK_HERTZ": 1},
	},
	{
		name: "clock_max_hertz/sm", unit: megahertz, pace: once, from: maxClock(nvml.CLOCK_SM),
		dcgm: dcgm{"DEV_MAX_SM_CLOCK": 1e-6, "DEV_SM_MAX_CLOCK_HERTZ": 1},
	},
	{
		name: "clock_hertz/memory", unit: megahertz, from: clock(nvml.CLOCK_MEM),
		dcgm: dcgm{"DEV_MEM_CLOCK": 1e-6, "DEV_MEMORY_CLOCK_HERTZ": 1},
	},
	{
		name: "clock_max_hertz/memory", unit: megahertz, pace: once, from: maxClock(nvml.CLOCK_MEM),
		dcgm: dcgm{"DEV_MAX_MEM_CLOCK": 1e-6, "DEV_MEMORY_MAX_CLOCK_HERTZ": 1},
	},
	{
		name: "clock_hertz/video", unit: megahertz, from: clock(nvml.CLOCK_VIDEO),
		dcgm: dcgm{"DEV_VIDEO_CLOCK": 1e-6, "DEV_VIDEO_CLOCK_HERTZ": 1},
	},
	{
		name: "clock_max_hertz/video", unit: megahertz, pace: once, from: maxClock(nvml.CLOCK_VIDEO),
		dcgm: dcgm{"DEV_MAX_VIDEO_CLOCK": 1e-6, "DEV_VIDEO_MAX_CLOCK_HERTZ": 1},
	},
}

var (
	utilization     = newQuery(nvml.Device.GetUtilizationRates)
	memory          = newQuery(nvml.Device.GetMemoryInfo_v2)
	throttleReasons = newQuery(nvml.Device.GetCurrentClocksThrottleReasons)
)

func sramExceeded(d nvml.Device) (uint32, nvml.Return) {
	status, ret := d.GetSramEccErrorStatus()
	return status.BThresholdExceeded, ret
}

// memoryShare is the share in use of what the driver does not keep.
func memoryShare(p *pass) (float64, nvml.Return) {
	m, ret := memory.answer(p)
	return float64(m.Used) / float64(m.Total-m.Reserved), ret
}

// throttledBy is 1 while a reason holds the clocks down.
func throttledBy(bit uint64) source {
	return partOf(throttleReasons, func(mask uint64) int { return oneIf(mask&bit != 0) })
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

func temperatureLimit(which nvml.TemperatureThresholds) source {
	return callWith(nvml.Device.GetTemperatureThreshold, which)
}

func clock(which nvml.ClockType) source    { return callWith(nvml.Device.GetClockInfo, which) }
func maxClock(which nvml.ClockType) source { return callWith(nvml.Device.GetMaxClockInfo, which) }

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
