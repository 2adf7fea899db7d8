package pipeline

import (
	"sync"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

var filesDropped = metric.New(metric.Counter, "gpu_exporter_files_dropped_total",
	"Log files that could not be read, or that the folder's budget refused or removed.", "reason")

// lostFiles counts the log files that were never read. Its zero value has no series until one is lost.
type lostFiles struct {
	mu       sync.Mutex
	byReason map[string]float64
}

// startAtZero gives each reason a series, so that a query sees its first loss.
func (l *lostFiles) startAtZero() {
	for reason := range gpulog.Removed + 1 {
		l.add(reason, 0)
	}
}

// Consume implements gpulog.Sink.
func (l *lostFiles) Consume(b *gpulog.Batch) {
	for _, files := range b.LostFiles {
		l.add(files.Reason, files.Count)
	}
}

func (l *lostFiles) add(reason gpulog.FileReason, count uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byReason == nil {
		l.byReason = map[string]float64{}
	}
	l.byReason[reason.String()] += float64(count)
}

func (l *lostFiles) collector() prometheus.Collector {
	return metric.Func{Families: []*metric.Family{filesDropped}, Read: func(ch chan<- prometheus.Metric) {
		l.mu.Lock()
		defer l.mu.Unlock()
		for reason, count := range l.byReason {
			ch <- filesDropped.Sample(count, reason)
		}
	}}
}
