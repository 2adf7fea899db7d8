package analysis

import (
	"cmp"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// DeviceLabel returns the name under which all outputs show one of a process's devices: its UUID, if that is known.
// Exemplars find their series by it.
func DeviceLabel(p *gpulog.Process, device uint8) string {
	return text.Label(cmp.Or(p.UUID(device), "unknown"))
}
