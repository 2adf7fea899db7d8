//go:build cgo && linux

package nvml

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
)

// Available says whether this build can load NVML.
const Available = true

// eventWait is how long one call waits for an event, and so how long Close can take.
const eventWait = 500 * time.Millisecond

var errOldDriver = errors.New("the driver is older than release 510")

type backend struct {
	Options
	lib       nvml.Interface
	events    chan device.XIDReport // from each session to WatchXIDs
	unwatched chan struct{}         // closed when WatchXIDs has returned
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
	s := &session{backend: b, stop: stop}
	if b.KernelLog == "" {
		if set, ret := b.lib.EventSetCreate(); ret == nvml.SUCCESS {
			s.eventSet = set
			s.waiting.Go(func() { s.awaitEvents(ctx) })
		}
	}

	count, _ := b.lib.DeviceGetCount()
	for index := range count {
		s.readers = append(s.readers, &reader{session: s, index: index})
	}
	return s, nil
}

func (b *backend) WatchXIDs(ctx context.Context, report func(device.XIDReport)) {
	defer close(b.unwatched)
	if b.KernelLog != "" {
		b.followKernelLog(ctx, report)
		return
	}
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-b.events:
			report(event)
		}
	}
}

// session is NVML while it is initialised.
type session struct {
	*backend
	readers  []*reader
	eventSet nvml.EventSet // nil if XIDs do not come from NVML
	// uuids holds each opened GPU's UUID by its handle. Asking the GPU
	// when an event comes would fail after just the errors that matter most.
	uuids   sync.Map
	waiting sync.WaitGroup
	stop    context.CancelFunc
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

// subscribe asks for a GPU's XIDs.
func (s *session) subscribe(handle nvml.Device, uuid string) {
	if s.eventSet != nil {
		s.uuids.Store(handle, uuid)
		_ = handle.RegisterEvents(nvml.EventTypeXidCriticalError, s.eventSet) // some virtual GPUs have none
	}
}

func (s *session) awaitEvents(ctx context.Context) {
	for ctx.Err() == nil {
		event, ret := s.eventSet.Wait(uint32(eventWait.Milliseconds()))
		switch {
		case ret == nvml.SUCCESS && event.EventType == nvml.EventTypeXidCriticalError:
			s.passOn(event)
		case ret != nvml.SUCCESS && ret != nvml.ERROR_TIMEOUT:
			time.Sleep(eventWait)
		}
	}
}

func (s *session) passOn(event nvml.EventData) {
	uuid, _ := s.uuids.Load(event.Device)
	report := xidReport(uint32(event.EventData), func(g *device.GPU) bool { return uuid == g.UUID })
	select {
	case s.events <- report:
	case <-s.unwatched:
	}
}
