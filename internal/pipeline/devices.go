package pipeline

import (
	"context"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// driverShutdownTime is how long the end of the program waits for a driver that may hang.
const driverShutdownTime = time.Second

// DeviceOptions say how to read the GPUs, and what to serve besides their native metrics.
type DeviceOptions struct {
	Backend     device.Backend
	Interval    time.Duration
	Allocations map[string]pods.Source // by name
	DCGMFields  dcgm.Set
	DCGMLabels  dcgm.Options
}

// Devices is the source of device records. A nil one has none.
type Devices struct {
	monitor *device.Monitor
	done    chan struct{}
}

// WatchDevices feeds the pipeline with readings and XIDs until ctx ends. It returns at once.
func (p *Pipeline) WatchDevices(ctx context.Context, o DeviceOptions) *Devices {
	monitor := device.NewMonitor(device.Options{Backend: o.Backend, Interval: o.Interval, Log: p.log})
	state := p.metrics.devices
	state.ExpireAfter(monitor.MaxAge())

	watcher := pods.Watch(ctx, o.Allocations, o.Interval, p.log)
	p.Register(device.LiveCollector(monitor, state, watcher))
	if len(o.DCGMFields.Fields) > 0 {
		p.Register(dcgm.NewCollector(o.DCGMFields, state, watcher, o.DCGMLabels))
	}

	d := &Devices{monitor: monitor, done: make(chan struct{})}
	go func() {
		defer close(d.done)
		monitor.Run(ctx, p)
	}()
	return d
}

// Wait returns once the context has ended and the pipeline has the last record.
func (d *Devices) Wait() {
	if d != nil {
		<-d.done
	}
}

// AwaitDriver gives the driver's library a moment to shut down in order, once the context has ended.
func (d *Devices) AwaitDriver() {
	if d == nil {
		return
	}
	select {
	case <-d.monitor.Stopped():
	case <-time.After(driverShutdownTime):
	}
}
