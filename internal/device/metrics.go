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

var ownerLabels = []string{"workload", "namespace", "pod", "hpc_job"}

// The metrics of what the monitor finds out itself.
var (
	gpuUp   = gauge(Up, "Whether the GPU answered its last reading in time.")
	gpuInfo = gauge("info", "A GPU, or a MIG instance with its parent and profile.",
		"model", "driver", "pci_bus_id", "parent_uuid", "mig_profile")
	gpuHealth = gauge(Health,
		"What the GPU needs: 0 nothing, 10 to be looked at, 20 its job restarted, 30 a reset, 40 a reboot, 50 replacing.")
	gpuProblem      = gauge(HealthProblem, "Something that is wrong with the GPU, with what that needs.", "problem")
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
	sxidErrors = metric.New(metric.Counter, "gpu_switch_sxid_errors_total",
		"An NVSwitch's errors by code, from the kernel's log.", "pci_bus_id", "sxid")
	kernelLogUp   = metric.New(metric.Gauge, "gpu_exporter_kernel_log_up", "Whether the kernel's log is read for XIDs.")
	driverUp      = metric.New(metric.Gauge, "gpu_exporter_driver_up", "Whether NVML is loaded and initialised.")
	attributionUp = metric.New(metric.Gauge, "gpu_exporter_attribution_up",
		"Whether a source of allocations answered when last asked.", "source")
	attributionUnmatched = metric.New(metric.Gauge, "gpu_exporter_attribution_unmatched",
		"Allocations that name no device known here.")
)

// Families lists all of the package's metrics, in the order of the reference page.
func Families() []*metric.Family {
	return slices.Concat(
		[]*metric.Family{gpuUp, gpuHealth, gpuProblem, gpuInfo, allocationInfo},
		measured,
		[]*metric.Family{xidErrors, xidsByCode, lastXID, ownerMemory, ownerUtilization, readingsDropped},
		[]*metric.Family{sxidErrors, driverUp, kernelLogUp, attributionUp, attributionUnmatched},
	)
}

// readingMetrics holds the metrics of a part's [Values], by their names without the prefix.
var readingMetrics = func() map[string]*metric.Family {
	byName := map[string]*metric.Family{}
	for _, family := range slices.Concat(measured, []*metric.Family{gpuUp, gpuHealth, gpuProblem, readingsDropped}) {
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
