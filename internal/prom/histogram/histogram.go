// Package histogram is a Prometheus native histogram for one goroutine. It gives the same buckets
// as client_golang's with a growth factor of 1.1, without its atomics and its search.
//
// In a native histogram of schema s, bucket i holds the values above 2^((i-1)/2^s), up to and
// including 2^(i/2^s). Negative values have the same buckets again, and values near zero have one.
package histogram

import (
	"slices"
	"unsafe"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/internal/bucket"
)

const (
	// schema is that in which values are counted. A scrape may show a coarser one.
	schema               = bucket.Schema
	bucketsPerPowerOfTwo = bucket.PerPowerOfTwo

	zeroThreshold = prometheus.DefNativeHistogramZeroThreshold
)

// Histogram counts finite values. Its zero value is empty.
type Histogram struct {
	sum                float64
	positive, negative buckets
	zero               uint64 // values no further from 0 than zeroThreshold
}

// Observe counts v, which must be finite.
func (h *Histogram) Observe(v float64) {
	h.sum += v

	side := &h.positive
	if v <= zeroThreshold {
		if v >= -zeroThreshold {
			h.zero++
			return
		}
		side = &h.negative
		v = -v
	}

	index := bucket.Index(v)
	// As an unsigned number, an offset below 0 is too large, so one comparison checks both ends.
	if offset := uint(index - side.first); offset < uint(len(side.counts)) {
		side.counts[offset]++
		return
	}
	side.add(index, 1)
}

// ObserveN counts v, which must be finite, n times.
func (h *Histogram) ObserveN(v float64, n uint64) {
	h.sum += v * float64(n)
	switch {
	case v > zeroThreshold:
		h.positive.add(bucket.Index(v), n)
	case v < -zeroThreshold:
		h.negative.add(bucket.Index(-v), n)
	default:
		h.zero += n
	}
}

// Bytes returns the memory that h takes. It grows with the range of the values.
func (h *Histogram) Bytes() int {
	const countBytes = 8
	return int(unsafe.Sizeof(*h)) + countBytes*(cap(h.positive.counts)+cap(h.negative.counts))
}

// Merge adds the counts of other to h.
func (h *Histogram) Merge(other *Histogram) {
	h.sum += other.sum
	h.zero += other.zero
	h.positive.merge(other.positive)
	h.negative.merge(other.negative)
}

// buckets has the counts for one sign, of every bucket from the lowest in use to the highest.
type buckets struct {
	first  int // the index of the bucket at counts[0]
	counts []uint64
}

// add adds n to a bucket, and first extends the counts to reach it.
func (b *buckets) add(index int, n uint64) {
	end := b.first + len(b.counts)
	switch {
	case len(b.counts) == 0:
		b.first = index
		b.counts = append(b.counts, 0)
	case index < b.first:
		b.counts = slices.Insert(b.counts, 0, make([]uint64, b.first-index)...)
		b.first = index
	case index >= end:
		b.counts = append(b.counts, make([]uint64, index+1-end)...)
	}
	b.counts[index-b.first] += n
}

func (b *buckets) merge(other buckets) {
	for i, n := range other.counts {
		b.add(other.first+i, n)
	}
}

// coarser returns the counts in the next lower schema, where buckets 2i-1 and 2i are bucket i.
func (b buckets) coarser() buckets {
	var merged buckets
	for i, n := range b.counts {
		index := b.first + i
		halfRoundedUp := (index + 1) >> 1 // a division would round negative indexes the other way
		merged.add(halfRoundedUp, n)
	}
	return merged
}

// usage returns the number of buckets that are not empty, and the sum of their counts.
func (b buckets) usage() (inUse int, total uint64) {
	for _, n := range b.counts {
		if n > 0 {
			inUse++
			total += n
		}
	}
	return inUse, total
}

// countAbove returns the sum of the buckets after the one with the given index.
func (b buckets) countAbove(index int) uint64 {
	offset := min(max(0, index+1-b.first), len(b.counts))
	var total uint64
	for _, n := range b.counts[offset:] {
		total += n
	}
	return total
}
