//go:build cgo && linux

package nvml

import (
	"context"
	"math"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/xid"
)

const (
	// eventWait is how long one call waits for an event, and so how long Close can take.
	eventWait = 500 * time.Millisecond
	// eventPause is the time between two calls that do not wait.
	eventPause = 100 * time.Millisecond
)

// noInstance is the GPU instance of an event that concerns the whole GPU.
const noInstance = math.MaxUint32

// subscribe asks for a GPU's XIDs.
func (s *session) subscribe(handle nvml.Device, address string) {
	if s.eventSet == nil {
		return
	}
	s.busIDs.Store(handle, address)
	if handle.RegisterEvents(nvml.EventTypeXidCriticalError, s.eventSet) != nvml.SUCCESS { // some virtual GPUs have none
		return
	}
	s.subscribed.Add(1)
	select {
	case s.joined <- struct{}{}:
	default:
	}
}

// awaitEvents waits inside NVML only once all GPUs are in the set. On an empty set such a call spins, and meanwhile
// no GPU can join.
func (s *session) awaitEvents(ctx context.Context) {
	for ctx.Err() == nil {
		var wait time.Duration
		if subscribed := int(s.subscribed.Load()); subscribed > 0 && subscribed == len(s.readers) {
			wait = eventWait
		}

		event, ret := s.eventSet.Wait(uint32(wait.Milliseconds()))
		switch {
		case ret == nvml.SUCCESS && event.EventType == nvml.EventTypeXidCriticalError:
			s.passOn(event)
		case wait == 0 || ret != nvml.ERROR_TIMEOUT:
			select {
			case <-s.joined:
			case <-time.After(eventPause):
			}
		}
	}
}

func (s *session) passOn(event nvml.EventData) {
	report := xid.Report(uint32(event.EventData))
	report.Time = time.Now()
	address, _ := s.busIDs.Load(event.Device)
	report.BusID, _ = address.(string)
	if event.GpuInstanceId != noInstance {
		report.Instance = device.InstanceID{IsSet: true, ID: int(event.GpuInstanceId)}
	}

	select {
	case s.events <- report:
	case <-s.unwatched:
	}
}
