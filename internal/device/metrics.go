package device

import (
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

const metricPrefix = "gpu_device_"

func gauge(name, help string, labels ...string) *metric.Family {
	return metric.New(metric.Gauge, metricPrefix+name, help, append([]string{"uuid", "gpu"}, labels...)...)
}

func counter(name, help string, labels ...string) *metric.Family {
	return metric.New(metric.Counter, metricPrefix+name, help, append([]string{"uuid", "gpu"}, labels...)...)
}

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

	gauge("pcie_link_generation", "Present PCIe generation."),
	gauge("pcie_link_lanes", "Present PCIe width."),
	gauge("pcie_bytes_per_second", "PCIe traffic over the last interval. Hopper and later.", "direction"),
	gauge("pcie_sampled_bytes_per_second", "PCIe traffic over 20 ms, before Hopper.", "direction"),
	counter("pcie_errors_total", "PCIe errors.", "type"),
	counter("nvlink_bytes_total", "Data over all NVLinks.", "direction"),
	counter("nvlink_errors_total", "Errors on all NVLinks.", "type"),

	gauge("graphics_active_ratio",
		"Share of the last interval in which any kernel ran, also under MIG. Hopper and later."),
	gauge("sm_active_ratio", "Share of multiprocessors that were busy"+overInterval),
	gauge("sm_occupancy_ratio", "Share of the possible warps that were resident"+overInterval),
	gauge("dram_active_ratio", "Share of the memory's bandwidth in use"+overInterval),
	gauge("pipe_active_ratio", "Share of cycles in which a pipe was active"+overInterval, "pipe"),

	gauge("clock_hertz", "Present clock rate.", "clock"),
	gauge("clock_max_hertz", "Highest clock rate.", "clock"),
}

var ownerLabels = []string{"workload", "namespace", "pod", "hpc_job"}

// The metrics of what the monitor finds out itself.
var (
	gpuUp   = gauge(Up, "Whether the GPU answered its last reading in time.")
	gpuInfo = gauge("info", "A GPU, or a MIG instance with its parent and profile.",
		"model", "driver", "pci_bus_id", "parent_uuid", "mig_profile")
	readingsDropped = counter("readings_dropped_total",
		"Readings that were left out, because NVML failed or the value was impossible.", "reason")

	xidErrors  = counter("xid_errors_total", "XID errors since the exporter started.")
	xidsByCode = counter("xid_code_errors_total", "XID errors by code.", "xid")
	lastXID    = gauge("xid_last_timestamp_seconds", "When the last XID error came.")

	ownerMemory      = gauge(ProcessMemory, "Memory that a workload's processes hold.", ownerLabels...)
	ownerUtilization = gauge(ProcessUtilization,
		"Share of the last interval in which a workload's kernels ran. Absent under MIG.", ownerLabels...)
)

// The metrics that only a running exporter has. No record holds them.
var (
	allocationInfo = metric.New(metric.Gauge, "gpu_device_allocation_info",
		"A container or job that was given the device.", "uuid", "namespace", "pod", "container", "hpc_job")
	driverUp      = metric.New(metric.Gauge, "gpu_exporter_driver_up", "Whether NVML is loaded and initialised.")
	attributionUp = metric.New(metric.Gauge, "gpu_exporter_attribution_up",
		"Whether a source of allocations answered when last asked.", "source")
	attributionUnmatched = metric.New(metric.Gauge, "gpu_exporter_attribution_unmatched",
		"Allocations that name no device known here.")
)

// Families lists all of the package's metrics, in the order of the reference page.
func Families() []*metric.Family {
	return slices.Concat(
		[]*metric.Family{gpuUp, gpuInfo, allocationInfo},
		measured,
		[]*metric.Family{xidErrors, xidsByCode, lastXID, ownerMemory, ownerUtilization, readingsDropped},
		[]*metric.Family{driverUp, attributionUp, attributionUnmatched},
	)
}

// readingMetrics holds the metrics of a part's [Values], by their names without the prefix.
var readingMetrics = func() map[string]*metric.Family {
	byName := map[string]*metric.Family{}
	for _, family := range slices.Concat(measured, []*metric.Family{gpuUp, readingsDropped}) {
		byName[strings.TrimPrefix(family.Name, metricPrefix)] = family
	}
	return byName
}()

// MetricOf returns the metric that a reading fills, or nil, and the value of that metric's own label, or "".
func MetricOf(reading string) (family *metric.Family, label string) {
	name, label, labelled := strings.Cut(reading, "/")
	family = readingMetrics[name]
	if family == nil {
		return nil, ""
	}
	hasOwnLabel := len(family.Labels) > len(gpuUp.Labels)
	if labelled != hasOwnLabel {
		return nil, ""
	}
	return family, label
}
