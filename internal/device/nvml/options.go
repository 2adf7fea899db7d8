// Package nvml is the device.Backend for NVIDIA's GPUs. It is the only code that calls NVML.
//
// A new reading is one row in readings.go. If it is the first of a new metric,
// that metric is one row in package device's metrics.go.
package nvml

import (
	"log/slog"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// Options configure a backend.
type Options struct {
	Library   string                    // the path of NVML; if empty, the loader finds it
	Interval  time.Duration             // between reads of a GPU
	Also      func(reading string) bool // picks the readings without a metric that are needed; may be nil
	Host      pods.Host
	KernelLog string       // if set, XIDs come from this file, such as /dev/kmsg, and not from NVML
	Log       *slog.Logger // may be nil
}

// Field says what one of DCGM's fields is here: a reading, or else a fact.
type Field struct {
	Reading string
	Factor  float64 // from the reading's base unit to DCGM's
	// PerInstance says that under MIG each instance has its own, and the whole GPU has none.
	PerInstance bool

	Fact string
}
