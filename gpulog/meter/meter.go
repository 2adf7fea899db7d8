// Package meter measures stretches of a Go program, and exports each reading as a region.
//
// Host time needs nothing but Go. The other quantities come from libgpulog, through cgo.
package meter

import (
	"context"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/gpuexporter/gpu-exporter/gpulog"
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
	SystemEnergy = GPUEnergy | CPUEnergy | DRAMEnergy
)

// Error is one of libgpulog's statuses.
type Error int

// The errors of a meter.
const (
	ErrInvalid Error = 1 + iota
	ErrMisuse
	ErrNoSensor
	ErrCUDA
	ErrTooShort
	ErrNotMeasured
)

func (e Error) Error() string {
	texts := [...]string{
		"out of memory", "an argument is empty or malformed", "calls out of order: start, stop, then read", "no sensor for this quantity",
		"a CUDA call failed", "the reading is too short for the energy counter", "this quantity was not measured",
	}
	return "meter: " + texts[int(e)%len(texts)]
}

// Meter takes one reading after another, on one goroutine at a time.
type Meter struct {
	// Stream is the CUstream that DeviceTime and GPUEnergy are measured on. 0 is the default stream.
	Stream uintptr

	library  *libraryMeter // nil for HostTime alone
	log      *gpulog.Writer
	region   gpulog.Region
	epoch    time.Time // recent; the time since it takes one reading of the clock, and time.Now takes two
	running  bool
	measured bool
	step     *int64
}

var (
	log     = sync.OnceValues(func() (*gpulog.Writer, error) { return gpulog.NewWriter(gpulog.WriterOptions{}) })
	regions atomic.Uint64
)

// New returns a meter of host time and of the quantities in what.
func New(name string, what Quantity) (m *Meter, err error) {
	if m = (&Meter{}); name == "" || what >= DRAMEnergy<<1 {
		return nil, ErrInvalid
	}
	if what&^HostTime != 0 {
		m.library, err = newLibraryMeter(name, what)
	} else if m.log, err = log(); err == nil {
		m.region.Name = m.log.Name(name)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// Shutdown ends the program's log in good order. Go runs no exit handlers, so without this call
// the exit counts as unclean, and the last kernels and GPU readings are missing.
func Shutdown() error {
	shutdownLibrary()
	if regions.Load() == 0 {
		return nil
	}
	w, err := log()
	if err != nil {
		return err
	}
	return w.Close()
}

type parentKey struct{}

// parent is a running reading, and the span that the context had when it began.
type parent struct {
	id   uint64
	span trace.SpanID
}

// Start begins a reading. It becomes a child of the reading or the OpenTelemetry span that ctx
// got last. With a quantity from libgpulog, the goroutine stays on its thread until Stop.
func (m *Meter) Start(ctx context.Context) error {
	if m.running {
		return ErrMisuse
	}
	caller := trace.SpanContextFromContext(ctx)
	if m.library != nil {
		err := m.library.start(caller, m.Stream)
		m.running = err == nil
		return err
	}
	r := &m.region
	*r = gpulog.Region{Name: r.Name, ID: regions.Add(1), Count: 1}
	outer, nested := ctx.Value(parentKey{}).(parent)
	if r.Parent = outer.id; nested && outer.span == caller.SpanID() {
		r.ID |= outer.id & (gpulog.InTrace | gpulog.InSampledTrace)
	} else if caller.IsValid() {
		if r.Trace, r.Span, r.ID = caller.TraceID(), caller.SpanID(), r.ID|gpulog.InTrace; caller.IsSampled() {
			r.ID |= gpulog.InSampledTrace
		}
	}
	since := time.Since(m.epoch)
	if m.running = true; since > time.Second {
		m.epoch, since = time.Now(), 0
	}
	if r.Start = m.epoch.UnixNano() + int64(since); r.ID&gpulog.InSampledTrace != 0 {
		r.End, r.Flags = r.Start, gpulog.RegionOpen
		m.log.WriteRegion(r)
	}
	return nil
}

// Context returns ctx with the running reading as the parent of the host-time readings that start from it.
func (m *Meter) Context(ctx context.Context) context.Context {
	if !m.running || m.library != nil {
		return ctx
	}
	return context.WithValue(ctx, parentKey{}, parent{m.region.ID, trace.SpanContextFromContext(ctx).SpanID()})
}

// Stop ends the reading. It never waits for the GPU.
func (m *Meter) Stop() error {
	if !m.running {
		return ErrMisuse
	}
	if m.library != nil {
		err := m.library.stop()
		m.running = errors.Is(err, ErrMisuse) // it was started on another goroutine
		return err
	}
	r := &m.region
	r.End, r.Flags = m.epoch.UnixNano()+int64(time.Since(m.epoch)), gpulog.HasHostTime
	if m.running, m.measured = false, true; m.step != nil {
		r.Step, r.Flags, m.step = *m.step, r.Flags|gpulog.HasStep, nil
	}
	m.log.WriteRegion(r)
	return nil
}

// SetStep files the running reading, or else the next, under a step.
func (m *Meter) SetStep(step int64) {
	if m.library != nil {
		m.library.setStep(step)
	} else {
		m.step = &step
	}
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
	m.log.Write(&gpulog.Batch{Notes: []gpulog.Note{{Region: m.region.ID, Key: key, Value: value}}})
	return nil
}

// Read returns the last reading in seconds or joules, and waits for the GPU if that needs it.
// Several energies give their sum.
func (m *Meter) Read(what Quantity) (float64, error) {
	switch {
	case m.library != nil:
		return m.library.read(what)
	case m.running || !m.measured:
		return 0, ErrMisuse
	case what != HostTime:
		return 0, ErrNotMeasured
	}
	return float64(m.region.End-m.region.Start) / 1e9, nil
}
