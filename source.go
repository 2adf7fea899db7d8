// Package gpuexporter holds the source of libgpulog, the library that runs inside a workload, so that
// the gpu-exporter binary can build and install it.
//
// The Go API is in the packages gpulog, exporter, otelbridge and tracegen.
package gpuexporter

import "embed"

// LibrarySource has the folders gpulog/agent and gpulog/include.
//
//go:embed gpulog/agent gpulog/include
var LibrarySource embed.FS
