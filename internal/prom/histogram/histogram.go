// Package histogram is a Prometheus native histogram for one goroutine. It gives the same buckets
// as client_golang's with a growth factor of 1.1, without its atomics and its search.
package histogram

import (
	"math"
	"slices"

	"github.com/prometheus/client_golang/prometheus"
	dto "github.com/prometheus/client_model/go"
)

const (
	schema = 3 // eight buckets for each power of two
	// MaxBuckets is the most buckets in use that a histogram shows. Past it, neighbours are merged.
	MaxBuckets    = 160
	zeroThreshold = prometheus.DefNativeHistogramZeroThreshold
)

// Histogram counts finite values. Its zero value is empty.
type Histogram struct {
	sum                float64
	positive, negative side
	zero               uint64
}

// side has a count for every bucket from first on.
type side struct {
	first  int
	counts []uint64
}

// A cell is a sixteenth of the mantissas, and holds at most one bucket's bound.
var cells = func() (cells [16]struct{ below, bound uint64 }) {
	for i := range cells {
		cells[i].bound = 1 << 52
		for b := 1.0; b < 8; b++ {
			switch bound := math.Float64bits(math.Exp2(b/8)) & (1<<52 - 1); {
			case bound>>48 < uint64(i):
				cells[i].below++
			case bound>>48 == uint64(i):
				cells[i].bound = bound
			}
		}
	}
	return cells
}()

// Observe counts v, which must be finite.
func (h *Histogram) Observe(v float64) {
	h.sum += v
	s := &h.positive
	if v <= zeroThreshold {
		if v >= -zeroThreshold {
			h.zero++
			return
		}
		s, v = &h.negative, -v
	}
	b := math.Float64bits(v) - 1 // a bucket includes its upper bound
	cell := &cells[b>>48&15]
	key := int(b>>52<<schema+cell.below+(cell.bound-1-b&(1<<52-1))>>63) - 1023<<schema + 1
	if i := uint(key - s.first); i < uint(len(s.counts)) {
		s.counts[i]++
	} else {
		s.add(key, 1)
	}
}

func (s *side) add(key int, n uint64) {
	switch {
	case len(s.counts) == 0:
		s.first, s.counts = key, append(s.counts, 0)
	case key < s.first:
		s.first, s.counts = key, slices.Insert(s.counts, 0, make([]uint64, s.first-key)...)
	case key >= s.first+len(s.counts):
		s.counts = append(s.counts, make([]uint64, key+1-s.first-len(s.counts))...)
	}
	s.counts[key-s.first] += n
}

// Merge adds the counts of other to h.
func (h *Histogram) Merge(other *Histogram) {
	h.sum, h.zero = h.sum+other.sum, h.zero+other.zero
	for i, n := range other.positive.counts {
		h.positive.add(other.positive.first+i, n)
	}
	for i, n := range other.negative.counts {
		h.negative.add(other.negative.first+i, n)
	}
}

// coarser returns s with each pair of buckets as one.
func (s side) coarser() (c side) {
	for i, n := range s.counts {
		c.add((s.first+i+1)>>1, n)
	}
	return c
}

func (s side) survey() (used int, total uint64) {
	for _, n := range s.counts {
		if n > 0 {
			used, total = used+1, total+n
		}
	}
	return used, total
}

// encode leaves out gaps of more than two buckets, as client_golang does.
func (s side) encode() (spans []*dto.BucketSpan, deltas []int64) {
	type span struct {
		dto.BucketSpan
		offset int32
		length uint32
	}
	var open *span
	var previous int64
	next := 0
	for i, n := range s.counts {
		if n == 0 {
			continue
		}
		gap := s.first + i - next
		if open == nil || gap > 2 {
			if open == nil {
				deltas = make([]int64, 0, min(len(s.counts), MaxBuckets))
			}
			open, gap = &span{offset: int32(gap)}, 0
			open.Offset, open.Length = &open.offset, &open.length
			spans = append(spans, &open.BucketSpan)
		}
		for range gap {
			deltas, previous = append(deltas, -previous), 0
		}
		deltas, previous = append(deltas, int64(n)-previous), int64(n)
		open.length += uint32(gap) + 1
		next = s.first + i + 1
	}
	return spans, deltas
}

// Most histograms of a scrape share these.
var noZeros, threshold, finest = new(uint64), new(zeroThreshold), new(int32(schema))

// Proto returns a copy of h for a scrape. Each classic bound must be a positive power of two:
// those are bounds of native buckets too, so their counts are exact.
func (h *Histogram) Proto(classic []float64) *dto.Histogram {
	out := &struct {
		dto.Histogram
		count uint64
		sum   float64
	}{sum: h.sum}
	out.SampleCount, out.SampleSum, out.ZeroCount, out.ZeroThreshold, out.Schema = &out.count, &out.sum, noZeros, threshold, finest
	if h.zero > 0 {
		out.ZeroCount = new(h.zero)
	}

	positive, negative := h.positive, h.negative
	for {
		usedAbove, above := positive.survey()
		usedBelow, below := negative.survey()
		if out.count = above + below + h.zero; usedAbove+usedBelow <= MaxBuckets || *out.Schema == -4 {
			break
		}
		positive, negative, out.Schema = positive.coarser(), negative.coarser(), new(*out.Schema-1)
	}
	out.PositiveSpan, out.PositiveDelta = positive.encode()
	out.NegativeSpan, out.NegativeDelta = negative.encode()
	if out.count == h.zero { // an empty span marks a histogram as native
		out.PositiveSpan = []*dto.BucketSpan{{Offset: new(int32), Length: new(uint32)}}
	}
	for _, bound := range classic {
		from := min(max(0, math.Ilogb(bound)<<schema+1-h.positive.first), len(h.positive.counts))
		_, over := side{counts: h.positive.counts[from:]}.survey()
		out.Bucket = append(out.Bucket, &dto.Bucket{UpperBound: &bound, CumulativeCount: new(out.count - over)})
	}
	return &out.Histogram
}
