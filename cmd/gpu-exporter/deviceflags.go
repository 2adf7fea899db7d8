package main

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/alecthomas/kingpin/v2"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/bus"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/pipeline"
)

const minDeviceInterval = 200 * time.Millisecond

// deviceFlags say how to read the GPUs, and how to find out who uses each.
type deviceFlags struct {
	enabled   bool
	interval  time.Duration
	kernelLog string
	library   string
	forNode   bool

	// Only a node's exporter has these.
	bus    bus.Bus
	owners ownerFlags
	dcgm   dcgmFlags
}

func (d *deviceFlags) define(cmd *kingpin.CmdClause) {
	if !nvml.Available {
		cmd.Flag("device", "Read the GPUs, which this build cannot.").Default("true").BoolVar(&d.enabled)
		return
	}
	cmd.Flag("device", "Read the GPUs through NVML; --no-device does not.").Default("true").BoolVar(&d.enabled)
	interval := cmd.Flag("device.interval", "How often to read the GPUs.").Default("5s")
	durationVar(interval, &d.interval, minDeviceInterval)
	cmd.Flag("device.kernel-log",
		"The kernel's log, which is read if it can be. It names processes, and has XIDs that NVML does not report.").
		Default(nvml.DefaultKernelLog).StringVar(&d.kernelLog)
}

// defineForNode also adds the flags of a node's exporter.
func (d *deviceFlags) defineForNode(cmd *kingpin.CmdClause) {
	d.define(cmd)
	d.forNode = true
	if !nvml.Available {
		return
	}
	cmd.Flag("device.library", "The path of libnvidia-ml.so.1, which may appear later. By default the loader finds it.").
		PlaceHolder("FILE").StringVar(&d.library)
	cmd.Flag("device.whole-node", "A GPU on the PCI bus that NVML lacks is missing, even without its device file.").
		BoolVar(&d.bus.WholeNode)
	cmd.Flag("device.root", "The folder that holds sys, proc and dev, for finding the GPUs on the PCI bus.").
		Default("/").StringVar(&d.bus.Root)
	d.owners.define(cmd)
	d.dcgm.define(cmd)
}

// start has a pipeline watch the GPUs until ctx ends. It returns nil if they are not to be read.
func (d *deviceFlags) start(ctx context.Context, p *pipeline.Pipeline, log *slog.Logger) (*pipeline.Devices, error) {
	if !d.enabled {
		return nil, nil
	}
	if !nvml.Available {
		log.Info("No device metrics in this build: build on Linux with CGO_ENABLED=1")
		return nil, nil
	}

	d.interval = d.dcgm.intervalOr(d.interval)
	options := pipeline.DeviceOptions{Interval: d.interval, OneJob: !d.forNode}
	if err := errors.Join(d.dcgm.apply(&options, log), d.owners.apply(&options, d.dcgm.needsPodMetadata())); err != nil {
		return nil, err
	}
	options.Backend = d.backend(options.DCGMFields, log)
	return p.WatchDevices(ctx, options), nil
}

// backend returns nil in a build without NVML.
func (d *deviceFlags) backend(fields dcgm.Set, log *slog.Logger) device.Backend {
	return nvml.New(nvml.Options{
		Library:   d.library,
		Interval:  d.interval,
		Also:      fields.Needs,
		Host:      pods.Host{Proc: "/proc", PodLogs: "/var/log/pods"},
		KernelLog: d.kernelLog,
		Bus:       d.bus,
		Log:       log,
	})
}
