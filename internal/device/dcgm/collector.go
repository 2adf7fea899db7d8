package dcgm

import (
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// Options are dcgm-exporter's choices of series and labels.
type Options struct {
	Devices       Selection
	Hostname      string // empty leaves the labels out
	OldLabels     bool   // uuid, pod_name and so on
	DashedModel   bool
	RepeatForPods bool // a shared GPU's series come once for each share that a pod has, and not for the first alone
	PodUID        bool
	PodLabels     bool
	PodLabelKeys  []*regexp.Regexp // if there are any, a pod's label must match one
	XIDWindow     time.Duration
	ClockEvents   *ClockEvents // may be nil
}

// Collector serves a set of fields. It is unchecked, since its labels vary between series.
type Collector struct {
	options  Options
	fields   []Field
	families []*metric.Family // by field
	state    *device.State
	watcher  *pods.Watcher
}

// NewCollector returns a collector of a state's readings.
func NewCollector(set Set, state *device.State, watcher *pods.Watcher, o Options) *Collector {
	c := &Collector{options: o, fields: set.Fields, state: state, watcher: watcher}
	for _, f := range set.Fields {
		c.families = append(c.families, metric.New(types[f.Type], f.Name, f.servedHelp()))
	}
	return c
}

// Describe implements prometheus.Collector.
func (c *Collector) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (c *Collector) Collect(ch chan<- prometheus.Metric) {
	gpus := c.state.GPUs()
	allocations, _ := c.watcher.Latest()
	byUUID, _ := device.AssignAllocations(gpus, allocations)

	for _, g := range gpus {
		for _, part := range c.options.Devices.partsOf(&g) {
			c.collect(ch, newSubject(&g, &part, byUUID, c.options.RepeatForPods))
		}
	}
}

func (c *Collector) collect(ch chan<- prometheus.Metric, s *subject) {
	ofDevice := c.labels(s, pods.Allocation{})
	var ofUsers []labels
	for _, a := range s.allocations {
		ofUsers = append(ofUsers, c.labels(s, a))
	}

	for i, f := range c.fields {
		send := func(common labels, samples []sample) {
			for _, one := range samples {
				ch <- c.families[i].With(common.with(one.labels...), one.value)
			}
		}

		whole := c.samples(&f, s)
		// As in dcgm-exporter, a field that is split by pod keeps the series of the whole device too.
		split := c.options.RepeatForPods && f.isSplitByPod() && s.hasPods()
		if split || len(s.allocations) == 0 {
			send(ofDevice, whole)
		}
		for j, a := range s.allocations {
			if split && a.Pod != "" {
				send(ofUsers[j], sampleIf(f.podsValue(s, a.User)))
			} else {
				send(ofUsers[j], whole)
			}
		}
	}
}

// sample is one value of a field, with the labels that it has besides its subject's, as names and values in turn.
type sample struct {
	value  float64
	labels []string
}

func sampleIf(value float64, known bool) []sample {
	if !known {
		return nil
	}
	return []sample{{value: value}}
}

// samples returns a field's values for the whole of a subject.
func (c *Collector) samples(f *Field, s *subject) []sample {
	switch {
	case f.Type == labelType:
		return nil
	case f.spelling == lastXID:
		return lastXIDOf(s, c.options.XIDWindow)
	case f.spelling == xidCount:
		return recentXIDCounts(s, c.options.XIDWindow)
	case f.spelling == xidTotal:
		return xidSamples(s.gpu.XIDCountsOf(s.part))
	case f.spelling == clockEventCount:
		return c.options.ClockEvents.counts(s.gpu)
	case f.spelling == clockEventTotal:
		return c.options.ClockEvents.totals(s.gpu)
	default:
		return sampleIf(f.value(s))
	}
}
