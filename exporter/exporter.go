// Package exporter turns batches of records into Prometheus metrics.
//
// An [Exporter] is a gpulog.Sink, and both a prometheus.Collector and a prometheus.Gatherer.
package exporter

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Options configure an [Exporter]. The zero value keeps a pod within about 1,000 series.
type Options struct {
	// MaxKernels is how many kernels get series of their own: 128 by default, and all if negative.
	// The caps on graphs, regions, log sites and values are in proportion to it.
	MaxKernels int
	// Expiry is how long an idle series stays after a scrape has shown it: 10 minutes by default,
	// and for ever if negative.
	Expiry time.Duration
	// KernelsByDevice adds a uuid label to the kernel metrics.
	KernelsByDevice bool
	// ClassicBuckets adds classic buckets to the native histograms.
	ClassicBuckets bool
	// Communication matches the names of kernels that communicate, besides NCCL's and the like.
	Communication []*regexp.Regexp
	// Workload, if set, has its totals of errors and drops from the start, before any process of it.
	Workload string
}

// Exporter holds the series. Its methods may be called from any goroutine.
type Exporter struct {
	mu        sync.Mutex
	options   Options
	processes map[*gpulog.Process]*process
	workloads map[string]*workload
	tables
}

// New returns an exporter with no series.
func New(o Options) *Exporter {
	if o.MaxKernels = cmp.Or(o.MaxKernels, 128); o.MaxKernels < 0 {
		o.MaxKernels = math.MaxInt32
	}
	if o.Expiry = cmp.Or(o.Expiry, 10*time.Minute); o.Expiry < 0 {
		o.Expiry = math.MaxInt64
	}
	e := &Exporter{options: o, processes: map[*gpulog.Process]*process{}, workloads: map[string]*workload{}}
	e.define(o)
	if o.Workload != "" {
		e.workload(o.Workload)
	}
	return e
}

// Consume implements gpulog.Sink.
func (e *Exporter) Consume(b *gpulog.Batch) {
	e.mu.Lock()
	defer e.mu.Unlock()
	p := e.processes[b.Process]
	if p == nil {
		p = e.newProcess(b.Process)
		e.processes[b.Process] = p
	}
	p.work(b.Work)
	p.regions(b.Regions)
	p.memory(b.Memory)
	p.logs(b.Logs, b.Tallies)
	p.results(b)
	p.losses(b.Losses)
	if p.status(b.Status); b.Exit != gpulog.Running {
		delete(e.processes, b.Process)
	}
}

// Families lists the metrics that the exporter can have.
func (e *Exporter) Families() (families []*metric.Family) {
	for _, t := range e.all {
		for _, c := range t.columns {
			families = append(families, c.family)
		}
	}
	return families
}

// Describe implements prometheus.Collector.
func (e *Exporter) Describe(ch chan<- *prometheus.Desc) {
	metric.Func{Families: e.Families()}.Describe(ch)
}

// Collect implements prometheus.Collector.
func (e *Exporter) Collect(ch chan<- prometheus.Metric) {
	for _, t := range e.all {
		for i, f := range e.gather(t) {
			for _, m := range f.GetMetric() {
				ch <- ready{t.columns[i].family.Desc, m}
			}
		}
	}
}

type ready struct {
	desc *prometheus.Desc
	*dto.Metric
}

func (r ready) Desc() *prometheus.Desc { return r.desc }

func (r ready) Write(m *dto.Metric) error {
	m.Label, m.Counter, m.Gauge, m.Histogram = r.Label, r.Counter, r.Gauge, r.Histogram
	return nil
}

// Gather implements prometheus.Gatherer, at a fraction of the cost of collecting through a registry.
func (e *Exporter) Gather() (families []*dto.MetricFamily, _ error) {
	for _, t := range e.all {
		families = append(families, slices.DeleteFunc(e.gather(t), func(f *dto.MetricFamily) bool { return len(f.GetMetric()) == 0 })...)
	}
	slices.SortFunc(families, func(a, b *dto.MetricFamily) int { return cmp.Compare(a.GetName(), b.GetName()) })
	return families, nil
}

// gather holds up the drain only while it copies one table's values.
func (e *Exporter) gather(t *table) []*dto.MetricFamily {
	e.mu.Lock()
	defer e.mu.Unlock()
	t.settle(time.Now())
	return t.snapshot()
}

// Exemplar is a kernel's span that has been sent.
type Exemplar struct {
	Workload, Kernel, UUID string // as in the labels
	TraceID, SpanID        string // in hex
	End                    time.Time
	Duration               time.Duration
}

// Link attaches an exemplar to a kernel's series, if it has any.
func (e *Exporter) Link(x Exemplar) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if r := e.kernels.rows[key(e.kernelLabels(x.Workload, x.UUID, x.Kernel))]; r != nil {
		r.exemplar = &dto.Exemplar{
			Label:     []*dto.LabelPair{{Name: new("span_id"), Value: &x.SpanID}, {Name: new("trace_id"), Value: &x.TraceID}},
			Value:     new(x.Duration.Seconds()),
			Timestamp: timestamppb.New(x.End),
		}
	}
}

func (e *Exporter) kernelLabels(workload, uuid, kernel string) []string {
	if e.options.KernelsByDevice {
		return []string{workload, uuid, kernel}
	}
	return []string{workload, kernel}
}

// workload holds the totals that exist from zero and never expire.
type workload struct {
	name    string
	totals  *row
	dropped [gpulog.Reasons]*row
}

func (e *Exporter) workload(name string) *workload {
	if name = text.Label(name); e.workloads[name] == nil && len(e.workloads) >= e.options.MaxKernels {
		name = gpulog.Other
	}
	w := e.workloads[name]
	if w == nil {
		w = &workload{name: name, totals: e.totals.row(name)}
		for reason := range w.dropped {
			w.dropped[reason] = e.dropped.row(name, gpulog.Reason(reason).String())
		}
		e.nonFinite.row(name, gpulog.Other)
		e.workloads[name] = w
	}
	return w
}
