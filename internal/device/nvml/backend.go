//go:build cgo && linux

package nvml

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/kernellog"
)

// Available says whether this build can load NVML.
const Available = true

var errOldDriver = errors.New("the driver is older than release 510")

type backend struct {
	Options
	lib       nvml.Interface
	events    chan device.XIDReport // from each session to WatchXIDs
	unwatched chan struct{}         // closed when WatchXIDs has returned
	kernelLog *kernellog.Log        // nil if it is not read
}

// New returns a backend over the system's NVML, which it loads when it is first opened.
func New(o Options) device.Backend { return NewOver(nvml.New(nvml.WithLibraryPath(o.Library)), o) }

// NewOver returns a backend over the given library, such as a mock.
func NewOver(lib nvml.Interface, o Options) device.Backend {
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	return &backend{Options: o, lib: lib, events: make(chan device.XIDReport), unwatched: make(chan struct{})}
}

// has reports whether the driver has a function. Calling one that it lacks would end the process.
func (b *backend) has(function string) bool { return b.lib.Extensions().LookupSymbol(function) == nil }

func (b *backend) Open() (device.Session, error) {
	if ret := b.lib.Init(); ret != nvml.SUCCESS {
		return nil, ret
	}
	if !b.has("nvmlDeviceGetMemoryInfo_v2") {
		_ = b.lib.Shutdown()
		return nil, errOldDriver
	}

	ctx, stop := context.WithCancel(context.Background())
	s := &session{backend: b, stop: stop, joined: make(chan struct{}, 1)}
	count, _ := b.lib.DeviceGetCount()
	for index := range count {
		s.readers = append(s.readers, &reader{session: s, index: index})
	}

	if set, ret := b.lib.EventSetCreate(); ret == nvml.SUCCESS {
		s.eventSet = set
		s.waiting.Go(func() { s.awaitEvents(ctx) })
	}
	return s, nil
}

func (b *backend) OnBus() map[string]device.BusGPU { return b.Bus.GPUs() }

// session is NVML while it is initialised.
type session struct {
	*backend
	readers  []*reader
	eventSet nvml.EventSet // nil if XIDs do not come from NVML
	// busIDs holds each opened GPU's address by its handle. Asking the GPU
	// when an event comes would fail after just the errors that matter most.
	busIDs     sync.Map
	subscribed atomic.Int32  // the GPUs in the set
	joined     chan struct{} // says that there is one more
	waiting    sync.WaitGroup
	stop       context.CancelFunc
}

func (s *session) Readers() []device.Reader {
	var readers []device.Reader
	for _, r := range s.readers {
		readers = append(readers, r)
	}
	return readers
}

func (s *session) Close() {
	s.stop()
	s.waiting.Wait()
	for _, r := range s.readers {
		r.dropSamples()
	}
	if s.eventSet != nil {
		_ = s.eventSet.Free()
	}
	_ = s.lib.Shutdown()
}
