//go:build cgo && linux

package fake

import (
	"cmp"
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/bus"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/device/waste"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// Interval is how often [Monitor] reads each GPU.
const Interval = 200 * time.Millisecond

// Options say what [Monitor] does besides serving the native metrics.
type Options struct {
	DCGM       bool   // serve dcgm-exporter's default fields
	Counters   string // the text of a counters file with more
	DCGMLabels dcgm.Options

	Kubelet     string // the socket of a [Kubelet]
	Allocations map[string]pods.Source
	Host        pods.Host // this one by default
	KernelLog   string
	Bus         bus.Bus // none by default
	Faults      *device.FaultWatch
	Interval    time.Duration // in place of the usual one

	Sink gpulog.Sink // gets the records too
	Log  *slog.Logger
}

// Monitor reads a node until the test ends. It returns the metrics once it has tried each GPU.
func Monitor(t testing.TB, node *Node, o Options) prometheus.Gatherer {
	log := cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	fields := o.fields(t)
	backend := nvml.NewOver(node, nvml.Options{
		Interval:  Interval,
		Also:      fields.Needs,
		Host:      cmp.Or(o.Host, pods.Host{Proc: "/proc"}),
		KernelLog: o.KernelLog,
		Bus:       o.Bus,
		Log:       log,
	})
	ctx, stop := context.WithCancel(context.Background())
	state := &device.State{}
	watcher := pods.Watch(ctx, o.sources(), Interval, log)
	monitor := device.NewMonitor(device.Options{
		Backend:     backend,
		Interval:    cmp.Or(o.Interval, Interval),
		Log:         log,
		State:       state,
		Faults:      o.Faults,
		Allocations: watcher,
	})
	usage := waste.New(state, watcher, waste.Options{Interval: cmp.Or(o.Interval, Interval)})
	sinks := gpulog.Sinks{state, usage}
	if o.Sink != nil {
		sinks = append(sinks, o.Sink)
	}

	done := make(chan struct{})
	go func() {
		defer close(done)
		monitor.Run(ctx, sinks)
	}()
	t.Cleanup(func() {
		stop()
		<-done
		<-monitor.Stopped()
	})

	registry := prometheus.NewRegistry()
	registry.MustRegister(device.Collector(state), device.LiveCollector(monitor, state, watcher), usage.Collector())
	registry.MustRegister(dcgm.NewCollector(fields, state, watcher, o.DCGMLabels))
	<-monitor.Settled()
	return registry
}

func (o Options) fields(t testing.TB) dcgm.Set {
	path := ""
	if o.Counters != "" {
		path = testkit.File(t, "counters.csv", o.Counters)
	}
	return testkit.Must(dcgm.Load(path, o.DCGM))(t)
}

func (o Options) sources() map[string]pods.Source {
	if o.Kubelet != "" {
		return map[string]pods.Source{"kubelet": pods.Kubelet{Socket: o.Kubelet}.List}
	}
	return o.Allocations
}
