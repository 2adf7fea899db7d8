package waste

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// Prefix starts the names of all of the package's metrics.
const Prefix = "gpu_usage_"

var deviceTensor = metric.New(metric.Counter, Prefix+"device_clocked_tensor_seconds_total",
	"The clocked tensor seconds of each GPU, with those of its MIG instances.", "uuid", "gpu")

// ownerFamilies returns the metric of each measure.
func ownerFamilies(p PodLabels) [measures]*metric.Family {
	family := func(name, help string) *metric.Family {
		return metric.New(metric.Counter, Prefix+name, help, p.labelNames()...)
	}
	return [measures]*metric.Family{
		inSeconds: family("seconds_total",
			"GPU-seconds that were unallocated, idle, active, unhealthy or unknown. Each is in one series."),
		inJoules: family("joules_total", "Energy of the boards, divided among the same states and owners."),
		inTensorSeconds: family("clocked_tensor_seconds_total",
			"GPU-seconds times tensor activity, times the SM clock over its maximum. Hopper and later."),
	}
}

// Families lists the package's metrics, with some pod labels.
func Families(p PodLabels) []*metric.Family {
	byOwner := ownerFamilies(p)
	return append(byOwner[:], deviceTensor)
}

// Collector serves the counters.
func (l *Ledger) Collector() prometheus.Collector {
	families := Families(l.options.PodLabels)
	return metric.Func{Families: families, Read: func(ch chan<- prometheus.Metric) {
		for _, series := range l.scrape(families) {
			ch <- series
		}
	}}
}

// scrape returns all series. Families is indexed by measure.
func (l *Ledger) scrape(families []*metric.Family) []*metric.Series {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.update("", now)

	var all []*metric.Series
	l.table.show(now, func(o owner, s state, m measure, c counter) {
		all = append(all, c.series(families[m], l.options.PodLabels.labelValues(s, o)...))
	})
	for _, a := range l.accounts {
		if a.tensor.created != nil {
			all = append(all, a.tensor.series(deviceTensor, a.gpu.UUID, strconv.Itoa(a.gpu.Index)))
		}
	}
	return all
}

// series says when the counter began, so that a scraper can be given the zero before its first value.
func (c counter) series(family *metric.Family, labels ...string) *metric.Series {
	series := family.Sample(c.value, labels...)
	series.Created = c.created
	return series
}
