// Package codes counts the values of gpulog's enumerations, for arrays that they index. The counts grow with new
// releases, so they are not in gpulog's own API. A reader passes on no record whose code is past its count.
package codes

import "github.com/gpuexporter/gpu-exporter/gpulog"

// Each count is one more than the last value.
const (
	WorkKinds   = gpulog.Tuned + 1
	Directions  = gpulog.Memset + 1
	MemoryKinds = gpulog.HostMemory + 1
	Reasons     = gpulog.UnknownKind + 1
)
