// Package tally adds up a process's records by kernel, copy and graph, so that the same work can be compared between
// light and exact timers.
package tally

import (
	"cmp"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
)

// Counts is the part of a row that must be the same in both modes.
type Counts struct {
	Launches, Bytes uint64
}

// Row is the work of one kernel outside graphs, one direction of copy, or one graph as a whole.
type Row struct {
	Counts
	Kind        gpulog.WorkKind
	Nanoseconds int64
	Timings     []Timing
}

// Timing is a launch that was really timed.
type Timing struct {
	Nanoseconds int64
	Weight      uint64 // the launches that it stands for
}

func (r *Row) add(other Row) {
	r.Kind = other.Kind
	r.Launches += other.Launches
	r.Bytes += other.Bytes
	r.Nanoseconds += other.Nanoseconds
	r.Timings = append(r.Timings, other.Timings...)
}

// Quantile returns the nanoseconds that a share of the launches stay within, or NaN if none was timed.
func (r Row) Quantile(share float64) float64 {
	slices.SortFunc(r.Timings, func(a, b Timing) int { return cmp.Compare(a.Nanoseconds, b.Nanoseconds) })
	var all, below uint64
	for _, timing := range r.Timings {
		all += timing.Weight
	}
	for _, timing := range r.Timings {
		below += timing.Weight
		if float64(below) >= share*float64(all) {
			return float64(timing.Nanoseconds)
		}
	}
	return math.NaN()
}

// Tally is a sink that keeps rows by their labels.
type Tally map[string]Row

// Add adds work to the row with a label.
func (t Tally) Add(label string, work Row) {
	row := t[label]
	row.add(work)
	t[label] = row
}

// Consume implements gpulog.Sink.
func (t Tally) Consume(b *gpulog.Batch) {
	for i := range b.Work {
		w := &b.Work[i]
		if w.Flags&gpulog.SampledNode != 0 {
			continue // its graph has a record too
		}
		row := Row{Counts: Counts{Launches: uint64(w.Count), Bytes: w.Bytes}, Kind: w.Kind, Nanoseconds: w.Duration()}
		if w.Count == 1 && w.Flags&(gpulog.Folded|gpulog.Untimed) == 0 {
			row.Timings = []Timing{{Nanoseconds: w.Duration(), Weight: 1}}
		}
		t.Add(kernelname.OfWork(b.Process, w).Label, row)
	}

	for i := range b.Samples {
		s := &b.Samples[i]
		timing := Timing{Nanoseconds: s.Work.Duration(), Weight: s.Launches()}
		t.Add(kernelname.OfWork(b.Process, &s.Work).Label, Row{Kind: s.Work.Kind, Timings: []Timing{timing}})
	}
}

// Counts returns those of each row.
func (t Tally) Counts() map[string]Counts {
	counts := map[string]Counts{}
	for label, row := range t {
		counts[label] = row.Counts
	}
	return counts
}

// Sum adds up the rows of the given kinds, or with none given all rows.
func (t Tally) Sum(kinds ...gpulog.WorkKind) Row {
	var sum Row
	for _, row := range t {
		if len(kinds) == 0 || slices.Contains(kinds, row.Kind) {
			sum.add(row)
		}
	}
	return sum
}
