package pipeline

import (
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis"
	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/waste"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
)

// analyse puts the analysis stage in front of outputs. Every batch takes this way, live or from a file.
func analyse(o exporter.Options, outputs ...gpulog.Sink) gpulog.Sink {
	return analysis.New(analysis.Options{Communication: o.Communication}, outputs...)
}

// metrics holds the outputs that turn records into metrics, and gathers from them.
type metrics struct {
	prometheus.Gatherer
	workloads *exporter.Exporter
	devices   *device.State
	lostFiles *lostFiles
	summed    *summedRecords
	expiry    time.Duration        // of series that stand still
	registry  *prometheus.Registry // for all but the workloads' metrics, which are too many to check at each scrape
}

func newMetrics(o exporter.Options) *metrics {
	m := &metrics{
		workloads: exporter.New(o),
		devices:   &device.State{},
		lostFiles: &lostFiles{},
		summed:    &summedRecords{},
		expiry:    o.Expiry,
		registry:  prometheus.NewRegistry(),
	}
	m.registry.MustRegister(device.Collector(m.devices), m.lostFiles.collector(), m.summed.collector())
	m.Gatherer = server.Both(m.workloads, fromZero(m.registry, time.Now()))
	return m
}

// fromZero marks the exporter's own counters as having been zero at its start, unlike those of devices.
func fromZero(g prometheus.Gatherer, start time.Time) prometheus.GathererFunc {
	created := timestamppb.New(start)
	return func() ([]*dto.MetricFamily, error) {
		families, err := g.Gather()
		for _, family := range families {
			if family.GetType() == metric.Counter && strings.HasPrefix(family.GetName(), "gpu_exporter_") {
				for _, series := range family.GetMetric() {
					series.Counter.CreatedTimestamp = created
				}
			}
		}
		return families, err
	}
}

func (m *metrics) sinks() []gpulog.Sink {
	return []gpulog.Sink{m.workloads, m.devices, m.lostFiles, m.summed}
}

// totals gathers all that has been counted from the start, where a scrape shows only the series that are alive.
func (m *metrics) totals() prometheus.Gatherer {
	return server.Both(prometheus.GathererFunc(m.workloads.Totals), m.registry)
}

// jobFamilies leaves out the exporter's own process, and devices, whose last reading says nothing of a job.
func jobFamilies(g prometheus.Gatherer) []*dto.MetricFamily {
	families, _ := g.Gather() // what could be gathered is still of use
	return slices.DeleteFunc(families, func(f *dto.MetricFamily) bool {
		name := f.GetName()
		ofDevices := strings.HasPrefix(name, "gpu_device_") || strings.HasPrefix(name, waste.Prefix)
		return !strings.HasPrefix(name, "gpu_") || ofDevices
	})
}

// JobTotals returns what the workloads have done so far.
func (p *Pipeline) JobTotals() totals.Totals { return totals.New(jobFamilies(p.metrics.totals())) }
