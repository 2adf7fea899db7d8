// Package nvml is the device.Backend for NVIDIA's GPUs. It is the only code that calls NVML.
//
// A new reading is one row in a file readings_*.go. If it is the first of a new metric,
// that metric is one row in package device's measured.go.
package nvml

import (
	"log/slog"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/bus"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// DefaultKernelLog is where Linux has its log. Only root may read it on most hosts, so it need not be readable.
const DefaultKernelLog = "/dev/kmsg"

// Options configure a backend.
type Options struct {
	Library   string                    // the path of NVML; if empty, the loader finds it
	Interval  time.Duration             // between reads of a GPU
	Also      func(reading string) bool // picks the readings without a metric that are needed; may be nil
	Host      pods.Host
	KernelLog string // the path of the kernel's log, in the form of /dev/kmsg; if empty, XIDs come from NVML alone
	Bus       bus.Bus
	Log       *slog.Logger // may be nil
}
