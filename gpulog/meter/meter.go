// Package meter measures stretches of a Go program, and exports each reading as a region.
//
// Host time needs nothing but Go. The other quantities come from libgpulog, through cgo.
package meter

import (
	"context"
	"errors"
	"strings"

	"go.opentelemetry.io/otel/trace"
)

// Quantity is a set of things to measure.
type Quantity uint

// The quantities. Kernels launched during a reading become its children, unless it is of HostTime alone.
const (
	HostTime Quantity = 1 << iota
	DeviceTime
	GPUEnergy
	CPUEnergy
	DRAMEnergy

	SystemEnergy  = GPUEnergy | CPUEnergy | DRAMEnergy
	allQuantities = HostTime | DeviceTime | SystemEnergy
)

// Meter takes one reading after another, on one goroutine at a time.
type Meter struct {
	// Stream is the CUstream that DeviceTime and GPUEnergy are measured on. 0 is the default stream.
	Stream uintptr

	running bool
	library *libraryMeter // nil for HostTime alone
	host    hostMeter     // used only then
}

// New returns a meter of host time and of the quantities in what.
func New(name string, what Quantity) (*Meter, error) {
	if name == "" || what&^allQuantities != 0 {
		return nil, ErrInvalid
	}

	var m Meter
	var err error
	if needsLibrary := what&^HostTime != 0; needsLibrary {
		m.library, err = newLibraryMeter(name, what)
	} else {
		m.host, err = newHostMeter(name)
	}
	if err != nil {
		return nil, err
	}
	return &m, nil
}

// Shutdown ends the program's log in good order. Go runs no exit handlers, so without this call the exit counts as
// unclean, the last launches are counted with no time, and the last GPU readings are missing.
func Shutdown() error {
	shutdownLibrary()
	return closeHostLog()
}

// Start begins a reading. It becomes a child of the reading or the OpenTelemetry span that ctx got last.
// With a quantity from libgpulog, the goroutine stays on its thread until Stop.
func (m *Meter) Start(ctx context.Context) error {
	if m.running {
		return ErrMisuse
	}
	if m.library != nil {
		err := m.library.start(trace.SpanContextFromContext(ctx), m.Stream)
		m.running = err == nil
		return err
	}

	m.running = true
	m.host.start(ctx)
	return nil
}

// Context returns ctx with the running reading as the parent of the host-time readings that start from it.
func (m *Meter) Context(ctx context.Context) context.Context {
	if !m.running || m.library != nil {
		return ctx
	}
	return m.host.asParent(ctx)
}

// Stop ends the reading. It never waits for the GPU.
func (m *Meter) Stop() error {
	if !m.running {
		return ErrMisuse
	}
	if m.library != nil {
		err := m.library.stop()
		m.running = errors.Is(err, ErrMisuse) // it was started on another goroutine, and runs on there
		return err
	}

	m.running = false
	m.host.stop()
	return nil
}

// SetStep files the running reading, or else the next, under a step.
func (m *Meter) SetStep(step int64) {
	if m.library != nil {
		m.library.setStep(step)
		return
	}
	m.host.setStep(step)
}

// SetAttribute adds an attribute to the running reading.
func (m *Meter) SetAttribute(key, value string) error {
	switch {
	case m.library != nil:
		return m.library.setAttribute(key, value)
	case !m.running:
		return ErrMisuse
	case key == "" || strings.Contains(key, "="):
		return ErrInvalid
	}
	m.host.setAttribute(key, value)
	return nil
}

// Read returns the last reading in seconds or joules, and waits for the GPU if that needs it.
// Several energies give their sum.
func (m *Meter) Read(what Quantity) (float64, error) {
	switch {
	case m.library != nil:
		return m.library.read(what)
	case m.running || !m.host.hasReading():
		return 0, ErrMisuse
	case what != HostTime:
		return 0, ErrNotMeasured
	}
	return m.host.seconds(), nil
}
