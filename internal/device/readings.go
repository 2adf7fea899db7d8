//go:build cgo && linux

package device

import (
	"math"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// Reading is one figure about a device, with its native name and its names in DCGM.
type Reading struct {
	Family *metric.Family // nil if only DCGM has a name for it
	Labels []string       // the values of the family's labels after uuid and gpu
	DCGM   []Alias
	// Sliced says that under MIG each instance has its own, and the whole GPU has none.
	Sliced bool
	source
	scale float64 // from NVML's unit to the base unit
	most  float64 // in the base unit; more is impossible
}

// Alias is a DCGM field, without DCGM_FI_, that is Factor times a reading in base units.
type Alias struct {
	Field  string
	Factor float64
}

func reading(f *metric.Family, s source, scale, most float64, labels ...string) *Reading {
	return &Reading{Family: f, Labels: labels, source: s, scale: scale, most: most}
}

func (r *Reading) as(field string, factor float64) *Reading {
	r.DCGM = append(r.DCGM, Alias{field, factor})
	return r
}

func (r *Reading) sliced() *Reading { r.Sliced = true; return r }

func gauge(name, help string, labels ...string) *metric.Family {
	return metric.New(metric.Gauge, "gpu_device_"+name, help, append([]string{"uuid", "gpu"}, labels...)...)
}

func counter(name, help string, labels ...string) *metric.Family {
	return metric.New(metric.Counter, "gpu_device_"+name, help, append([]string{"uuid", "gpu"}, labels...)...)
}

// Readings is the one table behind both sets of names.
var Readings = readings()

func readings() []*Reading {
	const (
		mib      = 1 << 20
		percent  = 0.01
		hottest  = 150
		watts    = 1e4
		hertz    = 1e11
		bytes    = 1 << 44
		speed    = 1e14
		events   = 0x7ffffff0 - 1 // markers for "no value" start here
		forever  = 1e10
		anything = 1 << 62
	)
	var (
		engine      = gauge("engine_utilization_ratio", "Share of the last sample period in which an engine was busy.", "engine")
		temperature = gauge("temperature_celsius", "Temperature.", "sensor")
		threshold   = gauge("temperature_limit_celsius", "Temperature at which the GPU acts.", "action")
		clock       = gauge("clock_hertz", "Present clock rate.", "clock")
		maxClock    = gauge("clock_max_hertz", "Highest clock rate.", "clock")
		throttled   = gauge("throttled", "Whether a reason holds the clocks down now.", "reason")
		throttle    = counter("throttled_seconds_total", "Time in which a reason held the clocks down.", "reason")
		ecc         = counter("ecc_errors_total", "Memory errors since the driver loaded.", "type")
		lifetimeECC = counter("ecc_lifetime_errors_total", "Memory errors in the GPU's life.", "type")
		retired     = counter("retired_pages_total", "Memory pages retired, by the type of error.", "type")
		remapped    = counter("remapped_rows_total", "Memory rows remapped, by the type of error.", "type")
		pcie        = gauge("pcie_bytes_per_second", "PCIe traffic over the last interval. Hopper and later.", "direction")
		pcieSample  = gauge("pcie_sampled_bytes_per_second", "PCIe traffic over 20 ms, before Hopper.", "direction")
		pcieErrors  = counter("pcie_errors_total", "PCIe errors.", "type")
		nvlink      = counter("nvlink_bytes_total", "Data over all NVLinks.", "direction")
		linkErrors  = counter("nvlink_errors_total", "Errors on all NVLinks.", "type")
		pipe        = gauge("pipe_active_ratio", "Share of cycles in which a pipe was active, over the last interval. Hopper and later.", "pipe")
	)
	ratio := func(f *metric.Family, s source, labels ...string) *Reading {
		return reading(f, s, percent, 1, labels...)
	}
	memory := func(name, help string, part func(nvml.Memory_v2) uint64) *Reading {
		return reading(gauge("memory_"+name+"_bytes", help), memoryInfo(part), 1, bytes).sliced()
	}
	clocks := func(kind nvml.ClockType, name, field, base string) []*Reading {
		return []*Reading{
			reading(clock, callWith(nvml.Device.GetClockInfo, kind), 1e6, hertz, name).as("DEV_"+field+"_CLOCK", 1e-6).as("DEV_"+base+"_CLOCK_HERTZ", 1),
			reading(maxClock, once(callWith(nvml.Device.GetMaxClockInfo, kind)), 1e6, hertz, name).as("DEV_MAX_"+field+"_CLOCK", 1e-6).as("DEV_"+base+"_MAX_CLOCK_HERTZ", 1),
		}
	}
	violation := func(id uint32, reason, old, base string) *Reading {
		return reading(throttle, field(id), 1e-9, forever, reason).as("DEV_"+old+"_VIOLATION", 1e9).as("DEV_GPU_"+base+"_THROTTLE_SECONDS_TOTAL", 1)
	}
	reason := func(bit uint64, name string) *Reading { return reading(throttled, throttleBit(bit), 1, 1, name) }
	count := func(f *metric.Family, id uint32, labels ...string) *Reading {
		return reading(f, field(id), 1, events, labels...)
	}
	activity := func(f *metric.Family, id nvml.GpmMetricId, field string, labels ...string) *Reading {
		return ratio(f, gpm(id), labels...).as("PROF_"+field, 1).sliced()
	}

	all := []*Reading{
		ratio(gauge("utilization_ratio", "Share of the last sample period in which any kernel ran. Absent under MIG."), utilization(false)).
			as("DEV_GPU_UTIL", 100).as("DEV_GPU_UTIL_RATIO", 1),
		ratio(engine, utilization(true), "memory").as("DEV_MEM_COPY_UTIL", 100).as("DEV_MEMORY_UTIL_RATIO", 1),
		ratio(engine, first(nvml.Device.GetEncoderUtilization), "encoder").as("DEV_ENC_UTIL", 100).as("DEV_ENC_UTIL_RATIO", 1),
		ratio(engine, first(nvml.Device.GetDecoderUtilization), "decoder").as("DEV_DEC_UTIL", 100).as("DEV_DEC_UTIL_RATIO", 1),

		memory("used", "Memory in use.", func(m nvml.Memory_v2) uint64 { return m.Used }).as("DEV_FB_USED", 1.0/mib).as("DEV_FB_USED_BYTES", 1),
		memory("free", "Memory that is free.", func(m nvml.Memory_v2) uint64 { return m.Free }).as("DEV_FB_FREE", 1.0/mib).as("DEV_FB_FREE_BYTES", 1),
		memory("reserved", "Memory that the driver keeps.", func(m nvml.Memory_v2) uint64 { return m.Reserved }).as("DEV_FB_RESERVED", 1.0/mib).as("DEV_FB_RESERVED_BYTES", 1),
		memory("capacity", "Memory in all.", func(m nvml.Memory_v2) uint64 { return m.Total }).as("DEV_FB_TOTAL", 1.0/mib).as("DEV_FB_CAPACITY_BYTES", 1),
		reading(nil, memoryShare(), 1, 1).as("DEV_FB_USED_PERCENT", 1).sliced(),

		reading(gauge("power_watts", "Power of the board; a mean over one second on most GPUs from Ampere on."), call(nvml.Device.GetPowerUsage), 1e-3, watts).as("DEV_POWER_USAGE", 1),
		reading(nil, field(nvml.FI_DEV_POWER_INSTANT), 1e-3, watts).as("DEV_POWER_USAGE_INSTANT", 1),
		reading(gauge("power_limit_watts", "Power limit in force."), call(nvml.Device.GetEnforcedPowerLimit), 1e-3, watts).as("DEV_ENFORCED_POWER_LIMIT", 1),
		reading(nil, call(nvml.Device.GetPowerManagementLimit), 1e-3, watts).as("DEV_POWER_MGMT_LIMIT", 1),
		reading(nil, once(field(nvml.FI_DEV_POWER_MIN_LIMIT)), 1e-3, watts).as("DEV_POWER_MGMT_LIMIT_MIN", 1),
		reading(nil, once(field(nvml.FI_DEV_POWER_MAX_LIMIT)), 1e-3, watts).as("DEV_POWER_MGMT_LIMIT_MAX", 1),
		reading(nil, once(field(nvml.FI_DEV_POWER_DEFAULT_LIMIT)), 1e-3, watts).as("DEV_POWER_MGMT_LIMIT_DEF", 1),
		reading(counter("energy_joules_total", "Energy of the board since the driver loaded."), call(nvml.Device.GetTotalEnergyConsumption), 1e-3, watts*forever).
			as("DEV_TOTAL_ENERGY_CONSUMPTION", 1e3).as("DEV_GPU_ENERGY_JOULES_TOTAL", 1),

		reading(temperature, callWith(nvml.Device.GetTemperature, nvml.TEMPERATURE_GPU), 1, hottest, "gpu").as("DEV_GPU_TEMP", 1),
		reading(temperature, nonZero(field(nvml.FI_DEV_MEMORY_TEMP)), 1, hottest, "memory").as("DEV_MEMORY_TEMP", 1),
		reading(threshold, once(callWith(nvml.Device.GetTemperatureThreshold, nvml.TEMPERATURE_THRESHOLD_SLOWDOWN)), 1, hottest, "slowdown").as("DEV_SLOWDOWN_TEMP", 1),
		reading(threshold, once(callWith(nvml.Device.GetTemperatureThreshold, nvml.TEMPERATURE_THRESHOLD_SHUTDOWN)), 1, hottest, "shutdown").as("DEV_SHUTDOWN_TEMP", 1),
		reading(gauge("fan_speed_ratio", "Fan speed as a share of its usual maximum, which it can exceed."), call(nvml.Device.GetFanSpeed), percent, 2).
			as("DEV_FAN_SPEED", 100).as("DEV_FAN_SPEED_RATIO", 1),
		reading(gauge("performance_state", "Performance state, from 0, the fastest, to 15."), call(nvml.Device.GetPerformanceState), 1, 15).as("DEV_PSTATE", 1),

		reading(nil, throttleBit(math.MaxUint64), 1, anything).as("DEV_CLOCKS_EVENT_REASONS", 1),
		reason(nvml.ClocksEventReasonSwPowerCap, "power"),
		reason(nvml.ClocksEventReasonSwThermalSlowdown, "thermal"),
		reason(nvml.ClocksThrottleReasonHwSlowdown, "hardware"),
		reason(nvml.ClocksThrottleReasonHwThermalSlowdown, "hardware_thermal"),
		reason(nvml.ClocksThrottleReasonHwPowerBrakeSlowdown, "power_brake"),
		reason(nvml.ClocksEventReasonSyncBoost, "sync_boost"),
		reason(nvml.ClocksEventReasonApplicationsClocksSetting, "setting"),
		violation(nvml.FI_DEV_PERF_POLICY_POWER, "power", "POWER", "POWER"),
		violation(nvml.FI_DEV_PERF_POLICY_THERMAL, "thermal", "THERMAL", "THERMAL"),
		violation(nvml.FI_DEV_PERF_POLICY_SYNC_BOOST, "sync_boost", "SYNC_BOOST", "SYNC_BOOST"),
		violation(nvml.FI_DEV_PERF_POLICY_BOARD_LIMIT, "board_limit", "BOARD_LIMIT", "LIMIT"),
		violation(nvml.FI_DEV_PERF_POLICY_LOW_UTILIZATION, "low_utilization", "LOW_UTIL", "LOW_UTIL"),
		violation(nvml.FI_DEV_PERF_POLICY_RELIABILITY, "reliability", "RELIABILITY", "RELIABILITY"),

		count(ecc, nvml.FI_DEV_ECC_SBE_VOL_TOTAL, "corrected").as("DEV_ECC_SBE_VOL_TOTAL", 1),
		count(ecc, nvml.FI_DEV_ECC_DBE_VOL_TOTAL, "uncorrected").as("DEV_ECC_DBE_VOL_TOTAL", 1),
		count(lifetimeECC, nvml.FI_DEV_ECC_SBE_AGG_TOTAL, "corrected").as("DEV_ECC_SBE_AGG_TOTAL", 1),
		count(lifetimeECC, nvml.FI_DEV_ECC_DBE_AGG_TOTAL, "uncorrected").as("DEV_ECC_DBE_AGG_TOTAL", 1),
		count(retired, nvml.FI_DEV_RETIRED_SBE, "corrected").as("DEV_RETIRED_SBE", 1),
		count(retired, nvml.FI_DEV_RETIRED_DBE, "uncorrected").as("DEV_RETIRED_DBE", 1),
		count(gauge("retirement_pending", "Whether a page waits for a reset to be retired."), nvml.FI_DEV_RETIRED_PENDING).as("DEV_RETIRED_PENDING", 1),
		count(remapped, nvml.FI_DEV_REMAPPED_COR, "corrected").as("DEV_CORRECTABLE_REMAPPED_ROWS", 1),
		count(remapped, nvml.FI_DEV_REMAPPED_UNC, "uncorrected").as("DEV_UNCORRECTABLE_REMAPPED_ROWS", 1),
		count(gauge("remap_pending", "Whether a row waits for a reset to be remapped."), nvml.FI_DEV_REMAPPED_PENDING).as("DEV_ROW_REMAP_PENDING", 1),
		count(gauge("remap_failed", "Whether a row could not be remapped."), nvml.FI_DEV_REMAPPED_FAILURE).as("DEV_ROW_REMAP_FAILURE", 1),

		reading(gauge("pcie_link_generation", "Present PCIe generation."), call(nvml.Device.GetCurrPcieLinkGeneration), 1, 16).as("DEV_PCIE_LINK_GEN", 1),
		reading(gauge("pcie_link_lanes", "Present PCIe width."), call(nvml.Device.GetCurrPcieLinkWidth), 1, 64).as("DEV_PCIE_LINK_WIDTH", 1),
		reading(nil, once(call(nvml.Device.GetMaxPcieLinkGeneration)), 1, 16).as("DEV_PCIE_MAX_LINK_GEN", 1),
		reading(nil, once(call(nvml.Device.GetMaxPcieLinkWidth)), 1, 64).as("DEV_PCIE_MAX_LINK_WIDTH", 1),
		reading(pcie, gpm(nvml.GPM_METRIC_PCIE_TX_PER_SEC), mib, speed, "transmit").as("PROF_PCIE_TX_BYTES", 1),
		reading(pcie, gpm(nvml.GPM_METRIC_PCIE_RX_PER_SEC), mib, speed, "receive").as("PROF_PCIE_RX_BYTES", 1),
		reading(pcieSample, withoutGPM(callWith(nvml.Device.GetPcieThroughput, nvml.PCIE_UTIL_TX_BYTES)), 1024, speed, "transmit"),
		reading(pcieSample, withoutGPM(callWith(nvml.Device.GetPcieThroughput, nvml.PCIE_UTIL_RX_BYTES)), 1024, speed, "receive"),
		reading(pcieErrors, call(nvml.Device.GetPcieReplayCounter), 1, events, "replay").as("DEV_PCIE_REPLAY_COUNTER", 1),
		count(pcieErrors, nvml.FI_DEV_PCIE_COUNT_CORRECTABLE_ERRORS, "correctable"),
		count(pcieErrors, nvml.FI_DEV_PCIE_COUNT_NON_FATAL_ERROR, "nonfatal"),
		count(pcieErrors, nvml.FI_DEV_PCIE_COUNT_FATAL_ERROR, "fatal"),

		reading(nvlink, allLinks(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_TX), 1024, anything, "transmit"),
		reading(nvlink, allLinks(nvml.FI_DEV_NVLINK_THROUGHPUT_DATA_RX), 1024, anything, "receive"),
		reading(nil, linkSpeed(), 1024, speed).as("DEV_NVLINK_BANDWIDTH_TOTAL", 1.0/1024/1000).as("DEV_NVLINK_THROUGHPUT_BYTES_PER_SECOND", 1),
		reading(nil, gpm(nvml.GPM_METRIC_NVLINK_TOTAL_TX_PER_SEC), mib, speed).as("PROF_NVLINK_TX_BYTES", 1),
		reading(nil, gpm(nvml.GPM_METRIC_NVLINK_TOTAL_RX_PER_SEC), mib, speed).as("PROF_NVLINK_RX_BYTES", 1),
		count(linkErrors, nvml.FI_DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL, "crc_flit").as("DEV_NVLINK_CRC_FLIT_ERROR_COUNT_TOTAL", 1),
		count(linkErrors, nvml.FI_DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL, "crc_data").as("DEV_NVLINK_CRC_DATA_ERROR_COUNT_TOTAL", 1),
		count(linkErrors, nvml.FI_DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL, "replay").as("DEV_NVLINK_REPLAY_ERROR_COUNT_TOTAL", 1),
		count(linkErrors, nvml.FI_DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL, "recovery").as("DEV_NVLINK_RECOVERY_ERROR_COUNT_TOTAL", 1),

		activity(gauge("graphics_active_ratio", "Share of the last interval in which any kernel ran, also under MIG. Hopper and later."), nvml.GPM_METRIC_GRAPHICS_UTIL, "GR_ENGINE_ACTIVE"),
		activity(gauge("sm_active_ratio", "Share of multiprocessors that were busy, over the last interval. Hopper and later."), nvml.GPM_METRIC_SM_UTIL, "SM_ACTIVE"),
		activity(gauge("sm_occupancy_ratio", "Share of the possible warps that were resident, over the last interval. Hopper and later."), nvml.GPM_METRIC_SM_OCCUPANCY, "SM_OCCUPANCY"),
		activity(gauge("dram_active_ratio", "Share of the memory's bandwidth in use, over the last interval. Hopper and later."), nvml.GPM_METRIC_DRAM_BW_UTIL, "DRAM_ACTIVE"),
		activity(pipe, nvml.GPM_METRIC_ANY_TENSOR_UTIL, "PIPE_TENSOR_ACTIVE", "tensor"),
		activity(pipe, nvml.GPM_METRIC_FP64_UTIL, "PIPE_FP64_ACTIVE", "fp64"),
		activity(pipe, nvml.GPM_METRIC_FP32_UTIL, "PIPE_FP32_ACTIVE", "fp32"),
		activity(pipe, nvml.GPM_METRIC_FP16_UTIL, "PIPE_FP16_ACTIVE", "fp16"),
		activity(pipe, nvml.GPM_METRIC_INTEGER_UTIL, "PIPE_INT_ACTIVE", "integer"),
		activity(nil, nvml.GPM_METRIC_IMMA_TENSOR_UTIL, "PIPE_TENSOR_IMMA_ACTIVE"),
		activity(nil, nvml.GPM_METRIC_HMMA_TENSOR_UTIL, "PIPE_TENSOR_HMMA_ACTIVE"),
		activity(nil, nvml.GPM_METRIC_DFMA_TENSOR_UTIL, "PIPE_TENSOR_DFMA_ACTIVE"),

		reading(nil, licensed(), 1, 1).as("DEV_VGPU_LICENSE_STATUS", 1),
	}
	all = append(all, clocks(nvml.CLOCK_SM, "sm", "SM", "SM")...)
	all = append(all, clocks(nvml.CLOCK_MEM, "memory", "MEM", "MEMORY")...)
	return append(all, clocks(nvml.CLOCK_VIDEO, "video", "VIDEO", "VIDEO")...)
}

// Texts are what a device says about itself, by DCGM's name for it.
var Texts = map[string]func(nvml.Interface, nvml.Device) (string, nvml.Return){
	"DRIVER_VERSION":        func(l nvml.Interface, _ nvml.Device) (string, nvml.Return) { return l.SystemGetDriverVersion() },
	"NVML_VERSION":          func(l nvml.Interface, _ nvml.Device) (string, nvml.Return) { return l.SystemGetNVMLVersion() },
	"DEV_NAME":              deviceText(nvml.Device.GetName),
	"DEV_UUID":              deviceText(nvml.Device.GetUUID),
	"DEV_SERIAL":            deviceText(nvml.Device.GetSerial),
	"DEV_VBIOS_VERSION":     deviceText(nvml.Device.GetVbiosVersion),
	"DEV_INFOROM_IMAGE_VER": deviceText(nvml.Device.GetInforomImageVersion),
	"DEV_OEM_INFOROM_VER":   inforom(nvml.INFOROM_OEM),
	"DEV_ECC_INFOROM_VER":   inforom(nvml.INFOROM_ECC),
	"DEV_POWER_INFOROM_VER": inforom(nvml.INFOROM_POWER),
	"DEV_BRAND":             deviceText(brand),
	"DEV_PCI_BUSID":         deviceText(busID),
	"DEV_MINOR_NUMBER":      deviceText(minor),
}
