//go:build cgo && linux

package device

import (
	"math"
	"slices"
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

var (
	owner = []string{"workload", "namespace", "pod", "hpc_job"}

	up         = gauge("up", "Whether the GPU answered its last reading in time.")
	info       = gauge("info", "A GPU, or a MIG instance with its parent and profile.", "model", "driver", "pci_bus_id", "parent_uuid", "mig_profile")
	xids       = counter("xid_errors_total", "XID errors since the exporter started.")
	xidsByCode = counter("xid_code_errors_total", "XID errors by code.", "xid")
	lastXID    = gauge("xid_last_timestamp_seconds", "When the last XID error came.")
	rejected   = counter("readings_dropped_total", "Readings that were left out, because NVML failed or the value was impossible.", "reason")
	ownMemory  = gauge("process_memory_bytes", "Memory that a workload's processes hold.", owner...)
	ownUse     = gauge("process_utilization_ratio", "Share of the last interval in which a workload's kernels ran. Absent under MIG.", owner...)
	allocation = metric.New(metric.Gauge, "gpu_device_allocation_info", "A container or job that was given the device.", "uuid", "namespace", "pod", "container", "hpc_job")
	driverUp   = metric.New(metric.Gauge, "gpu_exporter_driver_up", "Whether NVML is loaded and initialised.")
	sourceUp   = metric.New(metric.Gauge, "gpu_exporter_attribution_up", "Whether a source of allocations answered when last asked.", "source")
	unmatched  = metric.New(metric.Gauge, "gpu_exporter_attribution_unmatched", "Allocations that name no device known here.")
)

// Families lists the native metrics.
func Families() []*metric.Family {
	families := []*metric.Family{up, info, allocation}
	for _, r := range Readings {
		if r.Family != nil && !slices.Contains(families, r.Family) {
			families = append(families, r.Family)
		}
	}
	return append(families, xids, xidsByCode, lastXID, ownMemory, ownUse, rejected, driverUp, sourceUp, unmatched)
}

// Collector serves a monitor's readings under the native names. It never calls NVML.
func Collector(m *Monitor, w *pods.Watcher) prometheus.Collector {
	return metric.Func{Families: Families(), Read: func(ch chan<- prometheus.Metric) {
		gpus := m.GPUs()
		ch <- driverUp.Sample(boolean(m.Driver() == nil))
		for _, g := range gpus {
			collectGPU(ch, &g)
		}
		allocations, sources := w.Latest()
		users, missing := Assign(gpus, allocations)
		for uuid, users := range users {
			for _, u := range users {
				ch <- allocation.Sample(1, uuid, u.Namespace, u.Pod, u.Container, u.Job)
			}
		}
		for source, err := range sources {
			ch <- sourceUp.Sample(boolean(err == nil), source)
		}
		if len(sources) > 0 {
			ch <- unmatched.Sample(float64(missing))
		}
	}}
}

func boolean(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func collectGPU(ch chan<- prometheus.Metric, g *GPU) {
	index := strconv.Itoa(g.Index)
	send := func(f *metric.Family, v float64, uuid string, labels ...string) {
		if !math.IsNaN(v) {
			ch <- f.Sample(v, append([]string{uuid, index}, labels...)...)
		}
	}
	send(up, boolean(g.Up), g.UUID)
	send(rejected, float64(g.failed), g.UUID, "failed")
	send(rejected, float64(g.impossible), g.UUID, "impossible")
	send(xids, float64(g.xidTotal()), g.UUID)
	for code, n := range g.XIDCounts {
		send(xidsByCode, float64(n), g.UUID, strconv.FormatUint(code, 10))
	}
	if n := len(g.XIDs); n > 0 {
		send(lastXID, float64(g.XIDs[n-1].Time.UnixMilli())/1e3, g.UUID)
	}
	for i, p := range append([]Part{g.Part}, g.Instances...) {
		parent := ""
		if i > 0 {
			parent = g.UUID
		}
		send(info, 1, p.UUID, g.Texts["DEV_NAME"], g.Texts["DRIVER_VERSION"], g.Texts["DEV_PCI_BUSID"], parent, p.Profile)
		for i, v := range p.Values {
			if r := Readings[i]; r.Family != nil {
				send(r.Family, v, p.UUID, r.Labels...)
			}
		}
		for _, u := range p.Processes {
			send(ownMemory, u.MemoryBytes, p.UUID, u.Workload, u.Namespace, u.Pod, u.Job)
			send(ownUse, u.Utilization, p.UUID, u.Workload, u.Namespace, u.Pod, u.Job)
		}
	}
}
