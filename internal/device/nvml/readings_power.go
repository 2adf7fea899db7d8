//go:build cgo && linux

package nvml

import (
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// powerReadings are of power and of the heat that it makes.
func powerReadings() []reading {
	return slices.Concat(boardPowerReadings(), smoothingReadings(), temperatureReadings())
}

func boardPowerReadings() []reading {
	watts := func(name string, from source, pace pace, field string) reading {
		return reading{name: name, unit: milliwatts, from: from, pace: pace, dcgm: dcgm{field: 1}}
	}
	return []reading{
		watts("power_watts", call(nvml.Device.GetPowerUsage), everyPass, "DEV_POWER_USAGE"),
		watts("power_instant_watts", field(nvml.FI_DEV_POWER_INSTANT), everyPass, "DEV_POWER_USAGE_INSTANT"),
		watts("power_limit_watts", call(nvml.Device.GetEnforcedPowerLimit), everyPass, "DEV_ENFORCED_POWER_LIMIT"),
		watts("power_setting_watts/present", call(nvml.Device.GetPowerManagementLimit), slow, "DEV_POWER_MGMT_LIMIT"),
		watts("power_setting_watts/min", field(nvml.FI_DEV_POWER_MIN_LIMIT), once, "DEV_POWER_MGMT_LIMIT_MIN"),
		watts("power_setting_watts/max", field(nvml.FI_DEV_POWER_MAX_LIMIT), once, "DEV_POWER_MGMT_LIMIT_MAX"),
		watts("power_setting_watts/default", field(nvml.FI_DEV_POWER_DEFAULT_LIMIT), once, "DEV_POWER_MGMT_LIMIT_DEF"),
		{
			name: "energy_joules_total", unit: millijoules, from: call(nvml.Device.GetTotalEnergyConsumption),
			dcgm: dcgm{"DEV_TOTAL_ENERGY_CONSUMPTION": 1e3, "DEV_GPU_ENERGY_JOULES_TOTAL": 1},
		},
	}
}

// smoothingReadings are the settings with which Blackwell evens out its draw.
func smoothingReadings() []reading {
	const prefix = "DEV_PWR_SMOOTHING_"
	setting := func(name string, id uint32) reading {
		row := dcgmOnly(prefix+name, field(id), slow)
		row.since = fieldsRenumbered
		return row
	}
	percentage := func(name string, id uint32, asRatio string) reading {
		return setting(name, id).alsoAs(dcgm{prefix + asRatio + "_RATIO": 0.01})
	}
	milliseconds := func(name string, id uint32) reading {
		return setting(name+"_VAL", id).alsoAs(dcgm{prefix + name + "_SECONDS": 1e-3})
	}
	return []reading{
		setting("ENABLED", nvml.FI_PWR_SMOOTHING_ENABLED),
		setting("PRIV_LVL", nvml.FI_PWR_SMOOTHING_PRIV_LVL),
		setting("IMM_RAMP_DOWN_ENABLED", nvml.FI_PWR_SMOOTHING_IMM_RAMP_DOWN_ENABLED),
		setting("APPLIED_TMP_CEIL", nvml.FI_PWR_SMOOTHING_APPLIED_TMP_CEIL),
		setting("APPLIED_TMP_FLOOR", nvml.FI_PWR_SMOOTHING_APPLIED_TMP_FLOOR),
		setting("MAX_NUM_PRESET_PROFILES", nvml.FI_PWR_SMOOTHING_MAX_NUM_PRESET_PROFILES),
		setting("ACTIVE_PRESET_PROFILE", nvml.FI_PWR_SMOOTHING_ACTIVE_PRESET_PROFILE),
		setting("PROFILE_RAMP_UP_RATE", nvml.FI_PWR_SMOOTHING_PROFILE_RAMP_UP_RATE),
		setting("PROFILE_RAMP_DOWN_RATE", nvml.FI_PWR_SMOOTHING_PROFILE_RAMP_DOWN_RATE),
		setting("ADMIN_OVERRIDE_RAMP_UP_RATE", nvml.FI_PWR_SMOOTHING_ADMIN_OVERRIDE_RAMP_UP_RATE),
		setting("ADMIN_OVERRIDE_RAMP_DOWN_RATE", nvml.FI_PWR_SMOOTHING_ADMIN_OVERRIDE_RAMP_DOWN_RATE),
		milliseconds("PROFILE_RAMP_DOWN_HYST", nvml.FI_PWR_SMOOTHING_PROFILE_RAMP_DOWN_HYST_VAL),
		milliseconds("ADMIN_OVERRIDE_RAMP_DOWN_HYST", nvml.FI_PWR_SMOOTHING_ADMIN_OVERRIDE_RAMP_DOWN_HYST_VAL),
		percentage("MAX_PERCENT_TMP_FLOOR_SETTING", nvml.FI_PWR_SMOOTHING_MAX_PERCENT_TMP_FLOOR_SETTING, "MAX_TMP_FLOOR"),
		percentage("MIN_PERCENT_TMP_FLOOR_SETTING", nvml.FI_PWR_SMOOTHING_MIN_PERCENT_TMP_FLOOR_SETTING, "MIN_TMP_FLOOR"),
		percentage("PROFILE_PERCENT_TMP_FLOOR", nvml.FI_PWR_SMOOTHING_PROFILE_PERCENT_TMP_FLOOR, "PROFILE_TMP_FLOOR"),
		percentage("ADMIN_OVERRIDE_PERCENT_TMP_FLOOR", nvml.FI_PWR_SMOOTHING_ADMIN_OVERRIDE_PERCENT_TMP_FLOOR,
			"ADMIN_OVERRIDE_TMP_FLOOR"),
		percentage("HW_CIRCUITRY_PERCENT_LIFETIME_REMAINING", nvml.FI_PWR_SMOOTHING_HW_CIRCUITRY_PERCENT_LIFETIME_REMAINING,
			"LIFETIME_REMAINING"),
	}
}

func temperatureReadings() []reading {
	limit := func(name string, which nvml.TemperatureThresholds, field string) reading {
		from := callWith(nvml.Device.GetTemperatureThreshold, which)
		return reading{name: name, unit: celsius, from: from, pace: once, dcgm: dcgm{field: 1}}
	}
	return []reading{
		{
			name: "temperature_celsius/gpu", unit: celsius, from: callWith(nvml.Device.GetTemperature, nvml.TEMPERATURE_GPU),
			dcgm: dcgm{"DEV_GPU_TEMP": 1},
		},
		{
			name: "temperature_celsius/memory", unit: celsius, from: field(nvml.FI_DEV_MEMORY_TEMP).unless(0),
			dcgm: dcgm{"DEV_MEMORY_TEMP": 1},
		},
		limit("temperature_limit_celsius/slowdown", nvml.TEMPERATURE_THRESHOLD_SLOWDOWN, "DEV_SLOWDOWN_TEMP"),
		limit("temperature_limit_celsius/shutdown", nvml.TEMPERATURE_THRESHOLD_SHUTDOWN, "DEV_SHUTDOWN_TEMP"),
		limit("operating_limit_celsius/gpu", nvml.TEMPERATURE_THRESHOLD_GPU_MAX, "DEV_GPU_MAX_OP_TEMP"),
		limit("operating_limit_celsius/memory", nvml.TEMPERATURE_THRESHOLD_MEM_MAX, "DEV_MEM_MAX_OP_TEMP"),
		dcgmOnly("DEV_GPU_TEMP_LIMIT", call(temperatureMargin).ifDriverHas("nvmlDeviceGetMarginTemperature"), everyPass),
		{
			name: "fan_speed_ratio", unit: fanPercent, from: call(nvml.Device.GetFanSpeed),
			dcgm: dcgm{"DEV_FAN_SPEED": 100, "DEV_FAN_SPEED_RATIO": 1},
		},
	}
}

// temperatureMargin is how much warmer the GPU may get before it slows down. It can be negative.
func temperatureMargin(d nvml.Device) (int32, nvml.Return) {
	margin, ret := d.GetMarginTemperature()
	return margin.MarginTemperature, ret
}
