// Package device describes GPUs of any vendor, and watches them.
//
// A [Backend], such as package nvml, talks to a driver. A [Monitor] has it read each GPU on its own
// goroutine, and hands what it finds to the pipeline as gpulog.Reading and gpulog.XID records. A [State]
// takes those records, live or from a recording, and its [Collector] serves them as metrics.
// So a scrape never calls the driver.
package device

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// Values holds readings by name, in base units. One that is unsupported or stale is absent.
//
// A reading's name is its metric's without "gpu_device_", then a slash and the value of the metric's
// label if it has one: "power_watts", "clock_hertz/sm". A name that fits no metric is still recorded.
// Recordings hold these names, so none may change its meaning.
type Values map[string]float64

// The readings that package device makes itself.
const (
	// Up is 1 for a GPU that answered in time, and 0 for one that did not.
	Up = "up"
	// ProcessMemory and ProcessUtilization are the readings of a [Usage].
	ProcessMemory      = "process_memory_bytes"
	ProcessUtilization = "process_utilization_ratio"

	processCount      = "processes" // so that an owner is recorded even if nothing else is known of it
	droppedFailed     = "readings_dropped_total/failed"
	droppedImpossible = "readings_dropped_total/impossible"
)

// The facts of a GPU that have a meaning here. A backend may add others.
const (
	FactName   = "name"
	FactDriver = "driver"
	FactBusID  = "pci_bus_id"
	FactMinor  = "minor" // the number of its device file
)

// UnknownUUID stands in for that of a GPU that has never answered.
const UnknownUUID = "unknown"

// Part is a whole GPU, or an instance of one that is partitioned, as under MIG.
type Part struct {
	UUID     string
	Profile  string // of an instance, such as 1g.10gb
	Instance int    // of an instance: its GPU instance's id, which several compute instances can share
	Values   Values
	Usage    []Usage
}

// Usage is what the processes of one owner use of a device.
type Usage struct {
	pods.Owner
	Values Values
	PIDs   []int // as the driver numbers them; only a monitor has them
}

// GPU is one GPU, as last read. All of its text is fit for labels.
type GPU struct {
	Part
	Index     int
	Facts     gpulog.Facts
	Instances []Part

	// A [State] fills these in.
	XIDs      []XID // the latest, oldest first
	XIDCounts map[XIDKind]XIDCount
}

// Up reports whether the GPU answered its last reading in time.
func (g *GPU) Up() bool { return g.Values[Up] == 1 }
