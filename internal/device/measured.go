package device

import "github.com/gpuexporter/gpu-exporter/internal/prom/metric"

const overInterval = ", over the last interval. Hopper and later."

// measured lists the metrics that a backend's readings fill, by name: see [Values].
// Each has at most one label of its own.
var measured = []*metric.Family{
	gauge("utilization_ratio", "Share of the last sample period in which any kernel ran. Absent under MIG."),
	gauge("engine_utilization_ratio", "Share of the last sample period in which an engine was busy.", "engine"),

	gauge("memory_used_bytes", "Memory in use."),
	gauge("memory_free_bytes", "Memory that is free."),
	gauge("memory_reserved_bytes", "Memory that the driver keeps."),
	gauge("memory_capacity_bytes", "Memory in all."),

	gauge("power_watts", "Power of the board; a mean over one second on most GPUs from Ampere on."),
	gauge("power_limit_watts", "Power limit in force."),
	counter("energy_joules_total", "Energy of the board since the driver loaded."),

	gauge("temperature_celsius", "Temperature.", "sensor"),
	gauge("temperature_limit_celsius", "Temperature at which the GPU acts.", "action"),
	gauge("fan_speed_ratio", "Fan speed as a share of its usual maximum, which it can exceed."),
	gauge("performance_state", "Performance state, from 0, the fastest, to 15."),
	gauge("throttled", "Whether a reason holds the clocks down now.", "reason"),
	counter("throttled_seconds_total", "Time in which a reason held the clocks down.", "reason"),

	counter("ecc_errors_total", "Memory errors since the driver loaded.", "type"),
	counter("ecc_lifetime_errors_total", "Memory errors in the GPU's life.", "type"),
	counter("retired_pages_total", "Memory pages retired, by the type of error.", "type"),
	gauge("retirement_pending", "Whether a page waits for a reset to be retired."),
	counter("remapped_rows_total", "Memory rows remapped, by the type of error.", "type"),
	gauge("remap_pending", "Whether a row waits for a reset to be remapped."),
	gauge("remap_failed", "Whether a row could not be remapped."),
	gauge("sram_threshold_exceeded", "Whether the GPU has had more uncorrected errors in its SRAM than NVIDIA allows."),
	gauge("recovery_action", "What the driver says that the GPU needs: 0 nothing, 1 a reset, 2 a reboot, "+
		"3 an end to its traffic with peers, 4 to be drained and reset. Newer drivers have more."),

	gauge("pcie_link_generation", "Present PCIe generation."),
	gauge("pcie_link_lanes", "Present PCIe width."),
	gauge("pcie_link_max_lanes", "Greatest PCIe width that the GPU and its slot allow."),
	gauge("pcie_bytes_per_second", "PCIe traffic over the last interval. Hopper and later.", "direction"),
	gauge("pcie_sampled_bytes_per_second", "PCIe traffic over 20 ms, before Hopper.", "direction"),
	counter("pcie_errors_total", "PCIe errors.", "type"),
	gauge("nvlink_links", "NVLinks that are up or down. One that sleeps is up, and one with no peer is down.", "state"),
	counter("nvlink_bytes_total", "Data over all NVLinks.", "direction"),
	counter("nvlink_errors_total", "Errors on all NVLinks. Blackwell has other types than the GPUs before it.", "type"),
	gauge("fabric_state", "Registration with the NVLink fabric: 1 not started, 2 in progress, 3 completed."),
	gauge("fabric_error", "Whether registration with the NVLink fabric completed with an error."),
	gauge("fabric_health", "Health of the GPU's NVLink fabric: 1 healthy, 2 unhealthy, 3 limited."),

	gauge("graphics_active_ratio",
		"Share of the last interval in which any kernel ran, also under MIG. Hopper and later."),
	gauge("sm_active_ratio", "Share of multiprocessors that were busy"+overInterval),
	gauge("sm_occupancy_ratio", "Share of the possible warps that were resident"+overInterval),
	gauge("dram_active_ratio", "Share of the memory's bandwidth in use"+overInterval),
	gauge("pipe_active_ratio", "Share of cycles in which a pipe was active"+overInterval, "pipe"),

	gauge("clock_hertz", "Present clock rate.", "clock"),
	gauge("clock_max_hertz", "Highest clock rate.", "clock"),
}
