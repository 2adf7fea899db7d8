package pipeline

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// summedRecords counts the records that a recording kept only as sums.
type summedRecords struct{}

// Consume implements gpulog.Sink.
func (*summedRecords) Consume(*gpulog.Batch) {}

func (*summedRecords) collector() prometheus.Collector {
	return metric.Func{Read: func(chan<- prometheus.Metric) {}}
}
