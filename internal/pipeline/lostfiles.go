package pipeline

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// lostFiles counts the log files that were never read.
type lostFiles struct{}

// Consume implements gpulog.Sink.
func (*lostFiles) Consume(*gpulog.Batch) {}

func (*lostFiles) collector() prometheus.Collector {
	return metric.Func{Read: func(chan<- prometheus.Metric) {}}
}
