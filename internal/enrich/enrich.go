// Package enrich holds old names. MOVED: use internal/analysis.
package enrich

import (
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
)

// Key is an old name.
type Key = kernelname.QUDAKey // MOVED: use kernelname.QUDAKey

// Old names.
var (
	ParseKey     = kernelname.ParseQUDAKey // MOVED: use kernelname.ParseQUDAKey
	WorkName     = kernelname.OfWork       // MOVED: use kernelname.OfWork
	ResultKernel = kernelname.ResultLabel  // MOVED: use kernelname.ResultLabel
)
