// Package metric describes metric families in a form that both collectors and the reference page use.
package metric

import (
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
	"google.golang.org/protobuf/types/known/timestamppb"
)

// Family is the name and meaning of a metric.
type Family struct {
	Name, Help string
	Type       dto.MetricType
	Labels     []string
	Desc       *prometheus.Desc

	byName []int // the indexes of Labels, in the order of their names
}

// The types of a family.
const (
	Counter   = dto.MetricType_COUNTER
	Gauge     = dto.MetricType_GAUGE
	Histogram = dto.MetricType_HISTOGRAM
	Untyped   = dto.MetricType_UNTYPED
)

// New returns a family.
func New(t dto.MetricType, name, help string, labels ...string) *Family {
	byName := make([]int, len(labels))
	for i := range byName {
		byName[i] = i
	}
	slices.SortFunc(byName, func(a, b int) int { return strings.Compare(labels[a], labels[b]) })

	return &Family{
		Name:   name,
		Help:   help,
		Type:   t,
		Labels: labels,
		Desc:   prometheus.NewDesc(name, help, labels, nil),
		byName: byName,
	}
}

// Sample returns one series of a counter or gauge. It takes a value for each of the family's labels.
// Its label pairs take three allocations in all, where prometheus.MakeLabelPairs takes that many for each.
func (f *Family) Sample(value float64, labels ...string) *Series {
	values := slices.Clone(labels)
	storage := make([]dto.LabelPair, len(f.byName))
	pairs := make([]*dto.LabelPair, len(f.byName))
	for place, i := range f.byName {
		storage[place].Name = &f.Labels[i]
		storage[place].Value = &values[i]
		pairs[place] = &storage[place]
	}
	return f.With(pairs, value)
}

// With is Sample for label pairs that were made earlier, sorted by name.
func (f *Family) With(pairs []*dto.LabelPair, value float64) *Series {
	return &Series{Family: f, Pairs: pairs, Value: value}
}

// Series is a prometheus.Metric of a counter or a gauge, whose labels need not be its family's.
type Series struct {
	Family *Family
	Pairs  []*dto.LabelPair
	Value  float64
	// Created is when a counter was zero, if that is known.
	Created *timestamppb.Timestamp
}

// Desc implements prometheus.Metric.
func (s *Series) Desc() *prometheus.Desc { return s.Family.Desc }

// Write implements prometheus.Metric.
func (s *Series) Write(m *dto.Metric) error {
	m.Label = s.Pairs
	switch s.Family.Type {
	case Counter:
		m.Counter = &dto.Counter{Value: &s.Value, CreatedTimestamp: s.Created}
	case Gauge:
		m.Gauge = &dto.Gauge{Value: &s.Value}
	default:
		m.Untyped = &dto.Untyped{Value: &s.Value}
	}
	return nil
}

// Value returns the value of a gathered counter, gauge or untyped metric. It is 0 for nil.
func Value(m *dto.Metric) float64 {
	// Only one of the three is set, and the others read as 0.
	return m.GetCounter().GetValue() + m.GetGauge().GetValue() + m.GetUntyped().GetValue()
}

// Label returns a gathered metric's label, or "".
func Label(m *dto.Metric, name string) string {
	for _, pair := range m.GetLabel() {
		if pair.GetName() == name {
			return pair.GetValue()
		}
	}
	return ""
}

// Func makes a function a prometheus.Collector. Read sends series of the given families.
type Func struct {
	Families []*Family
	Read     func(chan<- prometheus.Metric)
}

// Describe implements prometheus.Collector.
func (f Func) Describe(ch chan<- *prometheus.Desc) {
	for _, family := range f.Families {
		ch <- family.Desc
	}
}

// Collect implements prometheus.Collector.
func (f Func) Collect(ch chan<- prometheus.Metric) { f.Read(ch) }
