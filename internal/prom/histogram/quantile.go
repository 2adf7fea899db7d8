package histogram

import (
	"cmp"
	"maps"
	"math"
	"slices"

	dto "github.com/prometheus/client_model/go"
)

// Counts holds the positive buckets of scraped native histograms. It keys them by their bounds, so
// that histograms of any schema can be added and subtracted.
type Counts map[exponents]float64

// exponents describes the bucket from 2^lower to 2^upper.
type exponents struct {
	lower, upper float64
}

func compareExponents(a, b exponents) int {
	return cmp.Or(cmp.Compare(a.lower, b.lower), cmp.Compare(a.upper, b.upper))
}

// Add adds the counts of h, which may be nil.
func (c Counts) Add(h *dto.Histogram) { c.addTimes(h, 1) }

// Subtract takes away the counts of h, which may be nil.
func (c Counts) Subtract(h *dto.Histogram) { c.addTimes(h, -1) }

// addTimes decodes h. A span's offset is the gap since the span before it, and a delta is the
// difference from the count of the bucket before it.
func (c Counts) addTimes(h *dto.Histogram, factor float64) {
	width := math.Ldexp(1, -int(h.GetSchema())) // of a bucket, as an exponent of two
	deltas := h.GetPositiveDelta()
	var index int
	var count int64
	for _, span := range h.GetPositiveSpan() {
		index += int(span.GetOffset())
		for range span.GetLength() {
			if len(deltas) == 0 {
				return
			}
			count += deltas[0]
			deltas = deltas[1:]

			bucket := exponents{lower: float64(index-1) * width, upper: float64(index) * width}
			c[bucket] += factor * float64(count)
			index++
		}
	}
}

// Quantile estimates quantile q to within a bucket. It is NaN when there are no counts.
// It ignores negative counts, which a subtraction leaves when a histogram's schema has changed.
func (c Counts) Quantile(q float64) float64 {
	const roundingSlack = 1 + 1e-9

	var rank float64 // how many more observations lie below the quantile
	for _, count := range c {
		rank += q * max(0, count)
	}

	for _, bucket := range slices.SortedFunc(maps.Keys(c), compareExponents) {
		count := c[bucket]
		if count <= 0 {
			continue
		}
		if rank <= count*roundingSlack {
			return math.Exp2(bucket.lower + (bucket.upper-bucket.lower)*rank/count)
		}
		rank -= count
	}
	return math.NaN()
}
