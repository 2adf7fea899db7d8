package pipeline

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

var (
	memoryHeld = metric.New(metric.Gauge, "gpu_exporter_memory_held_bytes",
		"Memory that counts against the exporter's budget.", "use")
	memoryShed = metric.New(metric.Counter, "gpu_exporter_memory_shed_total",
		"Things that were left out to stay within the exporter's memory budget.", "use")
)

// MemoryFamilies lists the metrics of the memory budget.
func MemoryFamilies() []*metric.Family { return []*metric.Family{memoryHeld, memoryShed} }

func memoryCollector() prometheus.Collector {
	return metric.Func{Families: MemoryFamilies(), Read: func(ch chan<- prometheus.Metric) {
		for use := range quota.Uses {
			ch <- memoryHeld.Sample(float64(quota.Held(use)), use.String())
			ch <- memoryShed.Sample(float64(quota.ShedSoFar(use)), use.String())
		}
	}}
}
