//go:build gpu

package gpu

import "strings"

// smiField says where nvidia-smi's report has one of DCGM's fields.
type smiField struct {
	elements string  // whose sum it is
	factor   float64 // from nvidia-smi's unit to the field's
	slack    float64 // in nvidia-smi's unit, for what moves or is rounded
	form     smiForm
}

type smiForm int

const (
	decimal smiForm = iota
	hexadecimal
	version
	bits // each element is one bit, from the lowest on
)

// smiLabels holds the elements of the fields that are text.
var smiLabels = map[string]string{
	"DRIVER_VERSION": "driver_version", "DEV_NAME": "product_name", "DEV_BRAND": "product_brand",
	"DEV_SERIAL": "serial", "DEV_UUID": "uuid", "DEV_PCI_BUSID": "pci_bus_id", "DEV_VBIOS_VERSION": "vbios_version",
	"DEV_INFOROM_IMAGE_VER": "img_version", "DEV_OEM_INFOROM_VER": "oem_object", "DEV_ECC_INFOROM_VER": "ecc_object",
	"DEV_POWER_INFOROM_VER": "pwr_object", "DEV_FABRIC_CLUSTER_UUID": "clusterUuid",
	"DEV_PLATFORM_CHASSIS_SERIAL_NUMBER": "chassis_serial_number", "DEV_PLATFORM_INFINIBAND_GUID": "gpu_fabric_guid",
}

// smiExact holds the elements of the fields that are the very same number, without DEV_.
var smiExact = map[string]string{
	"COUNT": "attached_gpus", "MINOR_NUMBER": "minor_number", "MIG_MODE": "current_mig", "COMPUTE_MODE": "compute_mode",
	"PERSISTENCE_MODE": "persistence_mode", "VIRTUAL_MODE": "virtualization_mode", "AUTOBOOST": "auto_boost",
	"PSTATE": "performance_state", "GPU_RECOVERY_ACTION": "gpu_recovery_action", "FABRIC_CLIQUE_ID": "cliqueId",
	"PLATFORM_MODULE_ID": "module_id", "PLATFORM_CHASSIS_SLOT_NUMBER": "slot_number",
	"PLATFORM_TRAY_INDEX": "tray_index", "PLATFORM_HOST_ID": "host_id",

	"PCIE_LINK_GEN": "current_link_gen", "PCIE_MAX_LINK_GEN": "max_link_gen", "PCIE_REPLAY_COUNTER": "replay_counter",
	"PCIE_LINK_WIDTH": "current_link_width", "PCIE_MAX_LINK_WIDTH": "max_link_width",

	"ENFORCED_POWER_LIMIT": "gpu_power_readings/current_power_limit",
	"POWER_MGMT_LIMIT":     "gpu_power_readings/requested_power_limit",
	"POWER_MGMT_LIMIT_DEF": "gpu_power_readings/default_power_limit",
	"POWER_MGMT_LIMIT_MIN": "gpu_power_readings/min_power_limit",
	"POWER_MGMT_LIMIT_MAX": "gpu_power_readings/max_power_limit",

	"ECC_CURRENT": "current_ecc", "ECC_PENDING": "pending_ecc",
	"THRESHOLD_SRM": "sram_threshold_exceeded", "MEMORY_UNREPAIRABLE": "unrepairable_memory",
	"RETIRED_SBE": "multiple_single_bit_retirement/retired_count", "RETIRED_DBE": "double_bit_retirement/retired_count",
	"RETIRED_PENDING": "pending_retirement", "ROW_REMAP_PENDING": "remapped_row_pending",
	"ROW_REMAP_FAILURE": "remapped_row_failure", "CORRECTABLE_REMAPPED_ROWS": "remapped_row_corr",
	"UNCORRECTABLE_REMAPPED_ROWS": "remapped_row_unc",
}

// smiFields returns the fields that are numbers, by their names without DCGM_FI_.
func smiFields() map[string]smiField {
	fields := map[string]smiField{
		"CUDA_DRIVER_VERSION": {elements: "cuda_version", factor: 1, form: version},
		"DEV_CLOCKS_EVENT_REASONS": {factor: 1, form: bits, elements: `clocks_event_reason_gpu_idle
			clocks_event_reason_applications_clocks_setting clocks_event_reason_sw_power_cap clocks_event_reason_hw_slowdown
			clocks_event_reason_sync_boost clocks_event_reason_sw_thermal_slowdown clocks_event_reason_hw_thermal_slowdown
			clocks_event_reason_hw_power_brake_slowdown clocks_event_reason_display_clocks_setting`},
		"DEV_PCI_COMBINED_ID": {elements: "pci_device_id", factor: 1, form: hexadecimal},
		"DEV_PCI_SUBSYS_ID":   {elements: "pci_sub_system_id", factor: 1, form: hexadecimal},
	}
	add := func(name, elements string, factor, slack float64) {
		fields["DEV_"+name] = smiField{elements: elements, factor: factor, slack: slack}
	}
	for name, element := range smiExact {
		add(name, element, 1, 0)
	}
	add("POWER_USAGE", "gpu_power_readings/average_power_draw", 1, 10)
	add("POWER_USAGE_INSTANT", "gpu_power_readings/instant_power_draw", 1, 30)
	add("GPU_TEMP", "gpu_temp", 1, 1)
	add("GPU_TEMP_LIMIT", "gpu_temp_tlimit", 1, 1)
	add("MEMORY_TEMP", "memory_temp", 1, 1)

	// These have a second name, in base units.
	for _, f := range []struct {
		name, inBaseUnits, element string
		factor, slack              float64
	}{
		{"GPU_UTIL", "GPU_UTIL_RATIO", "gpu_util", 0.01, 3},
		{"MEM_COPY_UTIL", "MEMORY_UTIL_RATIO", "memory_util", 0.01, 3},
		{"ENC_UTIL", "ENC_UTIL_RATIO", "encoder_util", 0.01, 0},
		{"DEC_UTIL", "DEC_UTIL_RATIO", "decoder_util", 0.01, 0},
		{"FAN_SPEED", "FAN_SPEED_RATIO", "fan_speed", 0.01, 3},
		{"FB_TOTAL", "FB_CAPACITY_BYTES", "fb_memory_usage/total", mib, 1},
		{"FB_RESERVED", "FB_RESERVED_BYTES", "fb_memory_usage/reserved", mib, 1},
		{"FB_USED", "FB_USED_BYTES", "fb_memory_usage/used", mib, 1},
		{"FB_FREE", "FB_FREE_BYTES", "fb_memory_usage/free", mib, 1},
		{"BAR1_TOTAL", "BAR1_CAPACITY_BYTES", "bar1_memory_usage/total", mib, 1},
		{"BAR1_USED", "BAR1_USED_BYTES", "bar1_memory_usage/used", mib, 1},
		{"BAR1_FREE", "BAR1_FREE_BYTES", "bar1_memory_usage/free", mib, 1},
		{"SM_CLOCK", "SM_CLOCK_HERTZ", "clocks/sm_clock", 1e6, 30},
		{"MEM_CLOCK", "MEMORY_CLOCK_HERTZ", "clocks/mem_clock", 1e6, 0},
		{"VIDEO_CLOCK", "VIDEO_CLOCK_HERTZ", "clocks/video_clock", 1e6, 30},
		{"MAX_SM_CLOCK", "SM_MAX_CLOCK_HERTZ", "max_clocks/sm_clock", 1e6, 0},
		{"MAX_MEM_CLOCK", "MEMORY_MAX_CLOCK_HERTZ", "max_clocks/mem_clock", 1e6, 0},
		{"MAX_VIDEO_CLOCK", "VIDEO_MAX_CLOCK_HERTZ", "max_clocks/video_clock", 1e6, 0},
		{"APP_SM_CLOCK", "SM_APP_CLOCK_HERTZ", "applications_clocks/graphics_clock", 1e6, 0},
		{"APP_MEM_CLOCK", "MEMORY_APP_CLOCK_HERTZ", "applications_clocks/mem_clock", 1e6, 0},
	} {
		add(f.name, f.element, 1, f.slack)
		add(f.inBaseUnits, f.element, f.factor, f.slack)
	}

	for element, names := range map[string]string{
		"sw_power_cap":      "POWER_VIOLATION CLOCKS_EVENT_REASON_SW_POWER_CAP_NS GPU_POWER_THROTTLE_SECONDS_TOTAL",
		"sync_boost":        "SYNC_BOOST_VIOLATION CLOCKS_EVENT_REASON_SYNC_BOOST_NS GPU_SYNC_BOOST_THROTTLE_SECONDS_TOTAL",
		"hw_therm_slowdown": "CLOCKS_EVENT_REASON_HW_THERM_SLOWDOWN_NS GPU_HW_THERMAL_THROTTLE_SECONDS_TOTAL",
		"hw_power_brake":    "CLOCKS_EVENT_REASON_HW_POWER_BRAKE_SLOWDOWN_NS GPU_HW_POWER_BRAKE_THROTTLE_SECONDS_TOTAL",
		"sw_therm_slowdown": "THERMAL_VIOLATION GPU_THERMAL_THROTTLE_SECONDS_TOTAL " +
			"CLOCKS_EVENT_REASON_SW_THERM_SLOWDOWN_NS GPU_SW_THERMAL_THROTTLE_SECONDS_TOTAL",
	} {
		for name := range strings.FieldsSeq(names) {
			fromMicroseconds := 1e3
			if strings.HasSuffix(name, "SECONDS_TOTAL") {
				fromMicroseconds = 1e-6
			}
			add(name, "clocks_event_reasons_counters_"+element, fromMicroseconds, 1)
		}
	}

	for _, spare := range []string{"max", "high", "partial", "low", "none"} {
		add("BANKS_REMAP_ROWS_AVAIL_"+strings.ToUpper(spare), "row_remapper_histogram_"+spare, 1, 0)
	}
	for period, parent := range map[string]string{"VOL": "volatile/", "AGG": "aggregate/"} {
		for kind, in := range map[string]struct{ sram, dram string }{
			"SBE": {parent + "sram_correctable", parent + "dram_correctable"},
			"DBE": {parent + "sram_uncorrectable_parity " + parent + "sram_uncorrectable_secded", parent + "dram_uncorrectable"},
		} {
			name := "ECC_" + kind + "_" + period
			add(name+"_TOTAL", in.sram+" "+in.dram, 1, 0)
			add(name+"_SRM", in.sram, 1, 0)
			add(name+"_DEV", in.dram, 1, 0)
		}
	}
	return fields
}
