// Package steps infers a process's steps from the rhythm of its launches.
package steps

import "github.com/gpuexporter/gpu-exporter/gpulog"

// Watch follows one process. Its zero value is ready.
type Watch struct{}

// Add takes in a batch.
func (w *Watch) Add(*gpulog.Batch) {}

// Close gives back the memory.
func (w *Watch) Close() {}
