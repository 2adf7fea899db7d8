package main

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/alecthomas/kingpin/v2"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

var (
	folderUp     = metric.New(metric.Gauge, "gpu_exporter_folder_up", "Whether this exporter holds its folder of log files.")
	filesOpen    = metric.New(metric.Gauge, "gpu_exporter_files", "Log files being drained.")
	filesDropped = metric.New(metric.Counter, "gpu_exporter_files_dropped_total",
		"Log files that could not be read, or that the folder's budget refused or removed.", "reason")
	drainFamilies = []*metric.Family{folderUp, filesOpen, filesDropped}
)

// drainer drains a folder.
type drainer struct {
	dir      string
	interval time.Duration
	folder   atomic.Pointer[gpulog.Folder]
}

func (d *drainer) intervalFlag(cmd *kingpin.CmdClause) {
	durationFlag(cmd, "interval", "How often to drain the log files.", "100ms", time.Millisecond, &d.interval)
}

// durationFlag adds a flag whose value cannot be below least.
func durationFlag(cmd *kingpin.CmdClause, name, help, value string, least time.Duration, d *time.Duration) {
	cmd.Flag(name, help).Default(value).Action(func(*kingpin.ParseContext) error {
		if *d < least {
			return errors.New("--" + name + " must be at least " + least.String())
		}
		return nil
	}).DurationVar(d)
}

func (d *drainer) open(log *slog.Logger) error {
	folder, err := gpulog.OpenFolder(d.dir, log)
	if err != nil {
		return err
	}
	if d.folder.Store(folder); !gpulog.InMemory(d.dir) {
		log.Warn("The folder is not on a tmpfs, so kernels cannot log to it: use one in /dev/shm, or a volume with medium: Memory", "dir", d.dir)
	}
	return nil
}

// run drains until ctx ends. If the folder is not open, it takes it as soon as it can.
func (d *drainer) run(ctx context.Context, sink gpulog.Sink, log *slog.Logger) {
	for d.folder.Load() == nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(200 * time.Millisecond):
			if d.open(log) == nil {
				log.Info("Draining", "dir", d.dir)
			}
		}
	}
	d.folder.Load().Run(ctx, d.interval, sink)
	_ = d.folder.Load().Close()
}

func (d *drainer) collector() prometheus.Collector {
	return metric.Func{Families: drainFamilies, Read: func(ch chan<- prometheus.Metric) {
		var stats gpulog.FolderStats
		up := 0.0
		if folder := d.folder.Load(); folder != nil {
			stats, up = folder.Stats(), 1
		}
		ch <- folderUp.Sample(up)
		ch <- filesOpen.Sample(float64(stats.Open))
		ch <- filesDropped.Sample(float64(stats.Refused), "unreadable")
		ch <- filesDropped.Sample(float64(stats.Lost), "budget")
	}}
}
