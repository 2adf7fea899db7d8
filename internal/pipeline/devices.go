package pipeline

import (
	"context"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/device/waste"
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
	OneJob      bool // the pipeline's workloads are one job, to which the faults of other programs are of little concern

	Waste *waste.Options // nil for no such counters; the pipeline sets their Interval and Expiry
}

// Devices is the source of device records. A nil one has none.
type Devices struct {
	monitor *device.Monitor
	faults  *device.FaultWatch
	ending  <-chan struct{}
	stop    context.CancelFunc
	done    chan struct{}
}

// WatchDevices feeds the pipeline with readings and XIDs until ctx has ended and [Devices.Wait] is called.
// It returns at once. The workloads' sources must start after it, since their faults tell where an XID came from.
func (p *Pipeline) WatchDevices(ctx context.Context, o DeviceOptions) *Devices {
	faults := &device.FaultWatch{OneJob: o.OneJob}
	p.mu.Lock()
	p.stage = gpulog.Sinks{faults, p.stage}
	p.mu.Unlock()

	state := p.metrics.devices
	watcher := pods.Watch(ctx, o.Allocations, o.Interval, p.log)
	monitor := device.NewMonitor(device.Options{
		Backend:     o.Backend,
		Interval:    o.Interval,
		Log:         p.log,
		State:       state,
		Faults:      faults,
		Allocations: watcher,
	})
	p.Register(device.LiveCollector(monitor, state, watcher))
	if len(o.DCGMFields.Fields) > 0 {
		p.Register(dcgm.NewCollector(o.DCGMFields, state, watcher, o.DCGMLabels))
	}
	sinks := gpulog.Sinks{p}
	if events := o.DCGMLabels.ClockEvents; events != nil {
		sinks = append(sinks, events)
	}
	if o.Waste != nil {
		options := *o.Waste
		options.Interval = o.Interval
		options.Expiry = p.metrics.expiry
		usage := waste.New(state, watcher, options)
		p.Register(usage.Collector())
		sinks = append(sinks, usage)
	}

	watching, stop := context.WithCancel(context.WithoutCancel(ctx))
	d := &Devices{monitor: monitor, faults: faults, ending: ctx.Done(), stop: stop, done: make(chan struct{})}
	go func() {
		defer close(d.done)
		monitor.Run(watching, sinks)
	}()
	return d
}

// Wait returns once the context has ended and the pipeline has the last record. Call it after the workloads' last
// drain, which may show the fault behind an XID.
func (d *Devices) Wait() {
	if d == nil {
		return
	}
	<-d.ending
	if d.monitor.DriverError() == nil {
		d.faults.AwaitXID()
	}
	d.stop()
	<-d.done
}

// AwaitDriver gives the driver's library a moment to shut down in order, after Wait.
func (d *Devices) AwaitDriver() {
	if d == nil {
		return
	}
	select {
	case <-d.monitor.Stopped():
	case <-time.After(driverShutdownTime):
	}
}
