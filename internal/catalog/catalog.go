// Package catalog declares the metrics about workloads: their names, labels and caps. Package exporter fills them,
// and the reference page lists them.
//
// Metrics that share their labels form a [Table]. Each metric is a column of it, and each set of label values a row.
// To add one, give it a constant in ids.go, and declare it in tables.go.
package catalog

import (
	"math"
	"slices"

	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/prom/metric"
)

// Table is a set of metrics with the same labels, whose series come and go together.
type Table struct {
	Labels  []string // after "workload", which all have
	Columns []Column

	// Overflow is how many labels, from the last, read "other" in the rows past the cap. With 0 there is no cap.
	Overflow int
	// The cap is that on kernels divided by CapDivisor, and at least MinCap.
	CapDivisor, MinCap int
	// Lasting rows do not expire by themselves, but only with their workload.
	Lasting bool
	// Restated is for a table whose totals are worked out afresh, and are not the sum of what scrapes have shown.
	Restated bool
}

// Column is one metric of a table.
type Column struct {
	Name, Help string
	Type       dto.MetricType
	// PerUnit is how many of the units in which values are added make one of the metric's base unit.
	PerUnit float64
	// Optional is for a metric that is absent from a row until it has had a value.
	Optional bool
	// Peak is for a gauge of which a total keeps the highest value, and not the last.
	Peak bool
	// Buckets are a histogram's classic bounds, for when those are asked for.
	Buckets []float64
}

// Cap returns how many rows have series of their own, when so many kernels do.
func (t Table) Cap(maxKernels int) int {
	return max(maxKernels/max(t.CapDivisor, 1), t.MinCap, 1)
}

// HasSums reports whether any column is a counter or a histogram.
func (t Table) HasSums() bool {
	return slices.ContainsFunc(t.Columns, func(c Column) bool { return c.Type != metric.Gauge })
}

// Families returns a metric family for each column.
func (t Table) Families() []*metric.Family {
	labels := slices.Concat([]string{"workload"}, t.Labels)
	var families []*metric.Family
	for _, c := range t.Columns {
		families = append(families, metric.New(c.Type, c.Name, c.Help, labels...))
	}
	return families
}

// Families returns all the metrics about workloads.
func Families() []*metric.Family {
	var families []*metric.Family
	for _, t := range Tables {
		families = append(families, t.Families()...)
	}
	return families
}

func counter(name, help string) Column {
	return Column{Name: name, Help: help, Type: metric.Counter, PerUnit: 1}
}

// timer is a counter of seconds that is added to in nanoseconds, so that its sums are exact.
func timer(name, help string) Column {
	return Column{Name: name, Help: help, Type: metric.Counter, PerUnit: 1e9}
}

func gauge(name, help string) Column {
	return Column{Name: name, Help: help, Type: metric.Gauge, PerUnit: 1}
}

func histogram(name, help string, buckets []float64) Column {
	return Column{Name: name, Help: help, Type: metric.Histogram, Optional: true, Buckets: buckets}
}

func optional(c Column) Column {
	c.Optional = true
	return c
}

func peak(c Column) Column {
	c.Peak = true
	return c
}

var (
	timeBuckets  = powersOfTwo(-20, 4, 2) // about 1 µs to 16 s
	valueBuckets = powersOfTwo(-40, 40, 8)
)

// powersOfTwo returns every step-th power of two from 2^from to 2^to.
func powersOfTwo(from, to, step int) []float64 {
	var bounds []float64
	for exponent := from; exponent <= to; exponent += step {
		bounds = append(bounds, math.Ldexp(1, exponent))
	}
	return bounds
}
