package histogram

import (
	"maps"
	"math"
	"slices"

	dto "github.com/prometheus/client_model/go"
)

// Counts holds the positive buckets of native histograms, by their lower and upper bounds as
// powers of two, so that histograms can be added and subtracted.
type Counts map[[2]float64]float64

// Add adds h, times a weight.
func (c Counts) Add(h *dto.Histogram, weight float64) {
	key, count, deltas := 0, int64(0), h.GetPositiveDelta()
	width := math.Ldexp(1, -int(h.GetSchema()))
	for _, span := range h.GetPositiveSpan() {
		key += int(span.GetOffset())
		for i := uint32(0); i < span.GetLength() && len(deltas) > 0; i++ {
			count, deltas = count+deltas[0], deltas[1:]
			c[[2]float64{float64(key-1) * width, float64(key) * width}] += weight * float64(count)
			key++
		}
	}
}

// Quantile estimates quantile q to within a bucket. It is NaN when there are no counts.
func (c Counts) Quantile(q float64) float64 {
	var rank float64
	for _, n := range c {
		rank += q * max(0, n)
	}
	for _, b := range slices.SortedFunc(maps.Keys(c), func(a, b [2]float64) int { return slices.Compare(a[:], b[:]) }) {
		if n := c[b]; n > 0 && rank <= n*(1+1e-9) {
			return math.Exp2(b[0] + (b[1]-b[0])*rank/n)
		}
		rank -= max(0, c[b])
	}
	return math.NaN()
}
