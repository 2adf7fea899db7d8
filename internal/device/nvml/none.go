//go:build !cgo || !linux

package nvml

import "github.com/gpuexporter/gpu-exporter/internal/device"

// Available says whether this build can load NVML.
const Available = false

// New returns nil.
func New(Options) device.Backend { return nil }

// DCGMFields returns no field.
func DCGMFields() map[string]Field { return nil }
