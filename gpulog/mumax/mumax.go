// Package mumax gives programs on github.com/mumax/3/cuda/cu the device log, and meters on their streams.
//
// That package is under the GPL, version 3 or later, and so is a program that is built with this one.
// As with cu itself, call these from a goroutine that is locked to a thread with a current context.
package mumax

import (
	"github.com/mumax/3/cuda/cu"

	"github.com/gpuexporter/gpu-exporter/gpulog/meter"
)

// Log returns the current context's device log. Pass it to a kernel's gpulog_t parameter like any device pointer.
func Log() (cu.DevicePtr, error) {
	handle, err := meter.DeviceLog()
	return cu.DevicePtr(handle), err
}

// NewMeter returns a meter of a stream's device time, and of any further quantities.
func NewMeter(name string, stream cu.Stream, more meter.Quantity) (*meter.Meter, error) {
	m, err := meter.New(name, meter.DeviceTime|more)
	if err != nil {
		return nil, err
	}
	m.Stream = uintptr(stream)
	return m, nil
}
