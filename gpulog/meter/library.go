//go:build cgo && linux

package meter

/*
#cgo CFLAGS: -I${SRCDIR}/../include
#cgo LDFLAGS: -ldl
#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <gpulog.h>

static void *library;

// Finds one of the library's functions on its first use. The library is loaded at run time, so that a program that
// measures only host time does not need it.
#define FUNCTION(name)                               \
  ({                                                 \
    static __typeof__(&name) function;               \
    if (!function) function = dlsym(library, #name); \
    function;                                        \
  })

static int load(const char *path) {
  library = dlopen(path, RTLD_NOW);
  return library != NULL;
}

static int create(gpulog_meter **m, const char *name, unsigned what) {
  return FUNCTION(gpulog_meter_create)(m, name, what);
}
static void destroy(gpulog_meter *m) { FUNCTION(gpulog_meter_destroy)(m); }
static int start(gpulog_meter *m, uintptr_t stream) { return FUNCTION(gpulog_meter_start)(m, (void *)stream); }
static int stop(gpulog_meter *m) { return FUNCTION(gpulog_meter_stop)(m); }
static int get(gpulog_meter *m, unsigned what, double *value) { return FUNCTION(gpulog_meter_read)(m, what, value); }
static int parent(gpulog_meter *m, const char *text) { return FUNCTION(gpulog_meter_parent)(m, text); }
static int step(gpulog_meter *m, long long n) { return FUNCTION(gpulog_meter_step)(m, n); }
static int attribute(gpulog_meter *m, const char *key, const char *value) {
  return FUNCTION(gpulog_meter_attribute)(m, key, value);
}
static uintptr_t open_log(void) { return (uintptr_t)FUNCTION(gpulog_open)(); }

static void close_log(void) {
  if (!library) library = dlopen("libgpulog.so", RTLD_NOW | RTLD_NOLOAD);  // it may have been injected
  if (library) FUNCTION(gpulog_close)();
}
*/
import "C"

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"go.opentelemetry.io/otel/trace"

	"github.com/gpuexporter/gpu-exporter/internal/library"
)

// cString returns a C string that lives in Go's memory, for the length of a call.
func cString(s string) *C.char { return (*C.char)(unsafe.Pointer(unsafe.StringData(s + "\x00"))) }

// load takes a library that was injected or installed, and otherwise finds or builds one.
var load = sync.OnceValue(func() error {
	if C.load(cString(library.Name)) != 0 {
		return nil
	}
	path, err := library.Path()
	if err != nil {
		return err
	}
	if C.load(cString(path)) == 0 {
		return fmt.Errorf("meter: cannot load %s", path)
	}
	return nil
})

func status(code C.int) error {
	if code == C.GPULOG_OK {
		return nil
	}
	return Error(code)
}

// DeviceLog returns the device log of the calling thread's CUDA context, to pass to kernels as a gpulog_t.
func DeviceLog() (uintptr, error) {
	if err := load(); err != nil {
		return 0, err
	}
	if handle := uintptr(C.open_log()); handle != 0 {
		return handle, nil
	}
	return 0, errors.New("meter: no device log; standard error says why")
}

func shutdownLibrary() { C.close_log() }

// libraryMeter is one of libgpulog's meters, which is destroyed when this is collected. So each method keeps it alive
// until its call has returned.
type libraryMeter struct{ c *C.gpulog_meter }

func newLibraryMeter(name string, what Quantity) (*libraryMeter, error) {
	if err := load(); err != nil {
		return nil, err
	}
	m := &libraryMeter{}
	if err := status(C.create(&m.c, cString(name), C.uint(what))); err != nil {
		return nil, err
	}
	runtime.AddCleanup(m, func(c *C.gpulog_meter) { C.destroy(c) }, m.c)
	return m, nil
}

// start keeps the goroutine on its thread, because that is where CUDA and the library keep their state.
func (m *libraryMeter) start(caller trace.SpanContext, stream uintptr) error {
	defer runtime.KeepAlive(m)
	if caller.IsValid() {
		traceparent := fmt.Sprintf("00-%s-%s-%s", caller.TraceID(), caller.SpanID(), caller.TraceFlags())
		C.parent(m.c, cString(traceparent))
	}

	runtime.LockOSThread()
	err := status(C.start(m.c, C.uintptr_t(stream)))
	if err != nil {
		runtime.UnlockOSThread()
	}
	return err
}

// stop lets the goroutine leave its thread, unless this is not the one that started the reading.
func (m *libraryMeter) stop() error {
	defer runtime.KeepAlive(m)
	err := status(C.stop(m.c))
	if !errors.Is(err, ErrMisuse) {
		runtime.UnlockOSThread()
	}
	return err
}

func (m *libraryMeter) setStep(step int64) {
	defer runtime.KeepAlive(m)
	C.step(m.c, C.longlong(step))
}

func (m *libraryMeter) setAttribute(key, value string) error {
	defer runtime.KeepAlive(m)
	return status(C.attribute(m.c, cString(key), cString(value)))
}

func (m *libraryMeter) read(what Quantity) (float64, error) {
	defer runtime.KeepAlive(m)
	var value C.double
	err := status(C.get(m.c, C.uint(what), &value))
	return float64(value), err
}
