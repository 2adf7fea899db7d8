//go:build cgo && linux

package nvml

import (
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// clockReadings are the clocks, and what holds them down.
func clockReadings() []reading {
	return slices.Concat(rateReadings(), throttleReadings(), throttleTimeReadings())
}

func rateReadings() []reading {
	hertz := func(name string, from source, pace pace, inMegahertz, inHertz string) reading {
		return reading{name: name, unit: megahertz, from: from, pace: pace, dcgm: dcgm{inMegahertz: 1e-6, inHertz: 1}}
	}
	present := func(which nvml.ClockType) source { return callWith(nvml.Device.GetClockInfo, which) }
	highest := func(which nvml.ClockType) source { return callWith(nvml.Device.GetMaxClockInfo, which) }
	// NVIDIA has announced the end of application clocks and of auto boost.
	requested := func(which nvml.ClockType) source {
		return callWith(nvml.Device.GetApplicationsClock, which).ifDriverHas("nvmlDeviceGetApplicationsClock")
	}
	autoBoost := firstOf(nvml.Device.GetAutoBoostedClocksEnabled).ifDriverHas("nvmlDeviceGetAutoBoostedClocksEnabled")

	return []reading{
		hertz("clock_hertz/sm", present(nvml.CLOCK_SM), everyPass, "DEV_SM_CLOCK", "DEV_SM_CLOCK_HERTZ"),
		hertz("clock_hertz/memory", present(nvml.CLOCK_MEM), everyPass, "DEV_MEM_CLOCK", "DEV_MEMORY_CLOCK_HERTZ"),
		hertz("clock_hertz/video", present(nvml.CLOCK_VIDEO), everyPass, "DEV_VIDEO_CLOCK", "DEV_VIDEO_CLOCK_HERTZ"),
		hertz("clock_max_hertz/sm", highest(nvml.CLOCK_SM), once, "DEV_MAX_SM_CLOCK", "DEV_SM_MAX_CLOCK_HERTZ"),
		hertz("clock_max_hertz/memory", highest(nvml.CLOCK_MEM), once, "DEV_MAX_MEM_CLOCK", "DEV_MEMORY_MAX_CLOCK_HERTZ"),
		hertz("clock_max_hertz/video", highest(nvml.CLOCK_VIDEO), once, "DEV_MAX_VIDEO_CLOCK", "DEV_VIDEO_MAX_CLOCK_HERTZ"),
		hertz("clock_setting_hertz/sm", requested(nvml.CLOCK_GRAPHICS), slow, "DEV_APP_SM_CLOCK", "DEV_SM_APP_CLOCK_HERTZ"),
		hertz("clock_setting_hertz/memory", requested(nvml.CLOCK_MEM), slow,
			"DEV_APP_MEM_CLOCK", "DEV_MEMORY_APP_CLOCK_HERTZ"),
		dcgmOnly("DEV_AUTOBOOST", autoBoost, slow),
		{name: "performance_state", unit: upTo(15), from: call(nvml.Device.GetPerformanceState), dcgm: dcgm{"DEV_PSTATE": 1}},
	}
}

var throttleReasons = newQuery(nvml.Device.GetCurrentClocksThrottleReasons)

// throttleReadings say what holds the clocks down now.
func throttleReadings() []reading {
	throttled := func(reason string, bit uint64) reading {
		holds := func(mask uint64) int { return oneIf(mask&bit != 0) }
		return reading{name: "throttled/" + reason, unit: yesOrNo, from: partOf(throttleReasons, holds)}
	}
	return []reading{
		{
			name: "throttle_reasons_mask", unit: anyNumber,
			from: partOf(throttleReasons, func(mask uint64) uint64 { return mask }),
			dcgm: dcgm{"DEV_CLOCKS_EVENT_REASONS": 1},
		},
		throttled("power", nvml.ClocksEventReasonSwPowerCap),
		throttled("thermal", nvml.ClocksEventReasonSwThermalSlowdown),
		throttled("hardware", nvml.ClocksThrottleReasonHwSlowdown),
		throttled("hardware_thermal", nvml.ClocksThrottleReasonHwThermalSlowdown),
		throttled("power_brake", nvml.ClocksThrottleReasonHwPowerBrakeSlowdown),
		throttled("sync_boost", nvml.ClocksEventReasonSyncBoost),
		throttled("setting", nvml.ClocksEventReasonApplicationsClocksSetting),
	}
}

// throttleTimeReadings say for how long it has done so. DCGM has each in nanoseconds and in seconds.
func throttleTimeReadings() []reading {
	duration := func(name string, id uint32, inNanoseconds, inSeconds string) reading {
		return reading{
			name: name, unit: nanoseconds, from: field(id),
			dcgm: dcgm{"DEV_" + inNanoseconds: 1e9, "DEV_GPU_" + inSeconds + "_THROTTLE_SECONDS_TOTAL": 1},
		}
	}
	slowdown := func(name string, id uint32, reason, inSeconds string) reading {
		row := duration(name, id, "CLOCKS_EVENT_REASON_"+reason+"_SLOWDOWN_NS", inSeconds)
		row.since = fieldsRenumbered
		return row
	}
	const metric = "throttled_seconds_total/"
	return []reading{
		duration(metric+"power", nvml.FI_DEV_PERF_POLICY_POWER, "POWER_VIOLATION", "POWER").
			alsoAs(dcgm{"DEV_CLOCKS_EVENT_REASON_SW_POWER_CAP_NS": 1e9}),
		duration(metric+"sync_boost", nvml.FI_DEV_PERF_POLICY_SYNC_BOOST, "SYNC_BOOST_VIOLATION", "SYNC_BOOST").
			alsoAs(dcgm{"DEV_CLOCKS_EVENT_REASON_SYNC_BOOST_NS": 1e9}),
		duration(metric+"board_limit", nvml.FI_DEV_PERF_POLICY_BOARD_LIMIT, "BOARD_LIMIT_VIOLATION", "LIMIT"),
		duration(metric+"low_utilization", nvml.FI_DEV_PERF_POLICY_LOW_UTILIZATION, "LOW_UTIL_VIOLATION", "LOW_UTIL"),
		duration(metric+"reliability", nvml.FI_DEV_PERF_POLICY_RELIABILITY, "RELIABILITY_VIOLATION", "RELIABILITY"),
		duration("below_clock_seconds_total/setting", nvml.FI_DEV_PERF_POLICY_TOTAL_APP_CLOCKS,
			"TOTAL_APP_CLOCKS_VIOLATION", "APP"),
		duration("below_clock_seconds_total/base", nvml.FI_DEV_PERF_POLICY_TOTAL_BASE_CLOCKS,
			"TOTAL_BASE_CLOCKS_VIOLATION", "BASE"),

		// NVML's thermal policy is the slowdown that the driver itself applies. Newer drivers have a second field for it.
		duration(metric+"thermal", nvml.FI_DEV_PERF_POLICY_THERMAL, "THERMAL_VIOLATION", "THERMAL").
			slowUnless(nvml.ClocksEventReasonSwThermalSlowdown),
		slowdown("driver_thermal_slowdown_seconds_total", nvml.FI_DEV_CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN,
			"SW_THERM", "SW_THERMAL"),
		slowdown(metric+"hardware_thermal", nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN, "HW_THERM", "HW_THERMAL").
			slowUnless(nvml.ClocksThrottleReasonHwThermalSlowdown),
		slowdown(metric+"power_brake", nvml.FI_DEV_CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN,
			"HW_POWER_BRAKE", "HW_POWER_BRAKE").
			slowUnless(nvml.ClocksThrottleReasonHwPowerBrakeSlowdown),
	}
}

// slowUnless is for a time that grows only while a reason holds, and that takes NVML up to a millisecond to read.
func (row reading) slowUnless(reason uint64) reading {
	row.pace = slow
	row.hurriedBy = reason
	return row
}
