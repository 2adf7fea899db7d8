package analysis

import (
	"cmp"
	"fmt"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// DeviceLabel returns the name under which all outputs show one of a process's devices: its UUID, if that is known.
// Exemplars find their series by it.
func DeviceLabel(p *gpulog.Process, device uint8) string {
	return text.Label(cmp.Or(p.UUID(device), "unknown"))
}

// CommunicatorLabel returns the name under which all outputs show one of NCCL's communicators.
func CommunicatorLabel(hash uint64) string {
	if hash == UnknownCommunicator {
		return gpulog.Other
	}
	return fmt.Sprintf("%016x", hash)
}

// UnknownCommunicator is the hash in a recording's sums of the communicators that it had no room for.
const UnknownCommunicator = 0
