//go:build !cgo || !linux

package meter

import (
	"fmt"

	"go.opentelemetry.io/otel/trace"
)

var errNoCgo = fmt.Errorf("%w: it needs Linux and cgo", ErrNoSensor)

// DeviceLog returns the device log of the calling thread's CUDA context, to pass to kernels as a gpulog_t.
func DeviceLog() (uintptr, error) { return 0, errNoCgo }

func shutdownLibrary() {}

// libraryMeter never exists in this build.
type libraryMeter struct{}

func newLibraryMeter(string, Quantity) (*libraryMeter, error) { return nil, errNoCgo }
func (*libraryMeter) start(trace.SpanContext, uintptr) error  { return errNoCgo }
func (*libraryMeter) stop() error                             { return errNoCgo }
func (*libraryMeter) setStep(int64)                           {}
func (*libraryMeter) setAttribute(string, string) error       { return errNoCgo }
func (*libraryMeter) read(Quantity) (float64, error)          { return 0, errNoCgo }
