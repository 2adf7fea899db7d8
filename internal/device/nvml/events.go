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

// eventWait is how long one call waits for an event, and so how long Close can take.
const eventWait = 500 * time.Millisecond

// noInstance is the GPU instance of an event that concerns the whole GPU.
const noInstance = math.MaxUint32

// subscribe asks for a GPU's XIDs.
func (s *session) subscribe(handle nvml.Device, address string) {
	if s.eventSet != nil {
		s.busIDs.Store(handle, address)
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
