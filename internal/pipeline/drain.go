package pipeline

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/tmpfs"
)

var (
	folderUp = metric.New(metric.Gauge, "gpu_exporter_folder_up",
		"Whether this exporter holds its folder of log files.")
	filesOpen = metric.New(metric.Gauge, "gpu_exporter_files", "Log files being drained.")
)

// DrainFamilies lists the metrics of a [Drainer].
func DrainFamilies() []*metric.Family { return []*metric.Family{folderUp, filesOpen, filesDropped} }

// reopenEvery is how often a folder is tried while it cannot be used, as when another exporter holds it.
const reopenEvery = 200 * time.Millisecond

// Drainer is the source of the workloads' records: it drains their folder of log files.
type Drainer struct {
	Dir      string
	Interval time.Duration
	Workload string // if set, it names the processes that have no GPULOG_WORKLOAD

	folder atomic.Pointer[gpulog.Folder] // nil until it is open; scrapes read it too
}

// Open takes the folder.
func (d *Drainer) Open(log *slog.Logger) error {
	folder, err := gpulog.OpenFolder(d.Dir, log)
	if err != nil {
		return err
	}
	d.folder.Store(folder)

	if !tmpfs.Holds(d.Dir) {
		log.Warn("The folder is not on a tmpfs, so kernels cannot log to it: "+
			"use one in /dev/shm, or a volume with medium: Memory", "dir", d.Dir)
	}
	return nil
}

// Run drains until ctx ends. If the folder is not open, it takes it as soon as it can.
func (d *Drainer) Run(ctx context.Context, sink gpulog.Sink, log *slog.Logger) {
	for d.folder.Load() == nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(reopenEvery):
		}
		if err := d.Open(log); err == nil {
			log.Info("Draining", "dir", d.Dir)
		}
	}

	folder := d.folder.Load()
	folder.Run(ctx, d.Interval, gpulog.Sinks{gpulog.SinkFunc(d.name), sink})
	_ = folder.Close()
}

// name changes a process's facts before any other sink has seen them.
func (d *Drainer) name(b *gpulog.Batch) {
	const variable = "GPULOG_WORKLOAD"
	hasFacts := len(b.Process.Facts) > 0
	if d.Workload != "" && hasFacts && b.Process.Facts[variable] == "" {
		b.Process.Facts[variable] = d.Workload
	}
}

func (d *Drainer) collector() prometheus.Collector {
	return metric.Func{Families: []*metric.Family{folderUp, filesOpen}, Read: func(ch chan<- prometheus.Metric) {
		var stats gpulog.FolderStats
		if folder := d.folder.Load(); folder != nil {
			stats = folder.Stats()
		}
		up := 0.0
		if stats.Held {
			up = 1
		}
		ch <- folderUp.Sample(up)
		ch <- filesOpen.Sample(float64(stats.Open))
	}}
}
