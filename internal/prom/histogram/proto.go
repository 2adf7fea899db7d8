package histogram

import (
	"math"

	dto "github.com/prometheus/client_model/go"
)

const (
	// MaxBuckets is the most buckets in use that a histogram shows. Past it, neighbours are merged.
	MaxBuckets = 160

	// coarsestSchema is the lowest that Prometheus takes.
	coarsestSchema = -4

	// maxGapInSpan is the most empty buckets in a row that a span includes, as in client_golang.
	maxGapInSpan = 2
)

// A protobuf message has a pointer for each number, and a scrape has thousands of histograms.
// To save allocations, the usual values are shared, and the others lie beside their message.
var (
	sharedZeroCount     = new(uint64)
	sharedZeroThreshold = new(zeroThreshold)
	sharedSchema        = new(int32(schema))
)

type histogramMessage struct {
	dto.Histogram
	count uint64
	sum   float64
}

type spanMessage struct {
	dto.BucketSpan
	offset int32
	length uint32
}

func newHistogramMessage(sum float64) *histogramMessage {
	m := &histogramMessage{sum: sum}
	m.SampleCount = &m.count
	m.SampleSum = &m.sum
	m.ZeroCount = sharedZeroCount
	m.ZeroThreshold = sharedZeroThreshold
	m.Schema = sharedSchema
	return m
}

func newSpanMessage(offset int) *spanMessage {
	m := &spanMessage{offset: int32(offset)}
	m.Offset = &m.offset
	m.Length = &m.length
	return m
}

// Proto returns a copy of h for a scrape. Each classic bound must be a positive power of two:
// those are bounds of native buckets too, so their counts are exact.
func (h *Histogram) Proto(classic []float64) *dto.Histogram {
	shown, shownSchema, count := h.withinMaxBuckets()

	out := newHistogramMessage(h.sum)
	out.count = count
	if h.zero > 0 {
		out.ZeroCount = new(h.zero)
	}
	if shownSchema != schema {
		out.Schema = new(shownSchema)
	}

	out.PositiveSpan, out.PositiveDelta = shown.positive.encode()
	out.NegativeSpan, out.NegativeDelta = shown.negative.encode()
	if count == h.zero {
		// With no span at all, Prometheus could take the histogram for a classic one.
		out.PositiveSpan = []*dto.BucketSpan{&newSpanMessage(0).BucketSpan}
	}

	for _, bound := range classic {
		above := h.positive.countAbove(math.Ilogb(bound) * bucketsPerPowerOfTwo)
		out.Bucket = append(out.Bucket, &dto.Bucket{UpperBound: &bound, CumulativeCount: new(count - above)})
	}
	return &out.Histogram
}

// withinMaxBuckets returns h in the finest schema that needs at most MaxBuckets, and the number of its values.
func (h *Histogram) withinMaxBuckets() (shown Histogram, shownSchema int32, count uint64) {
	shown = *h
	shownSchema = schema
	for {
		positiveBuckets, positiveCount := shown.positive.usage()
		negativeBuckets, negativeCount := shown.negative.usage()
		if positiveBuckets+negativeBuckets <= MaxBuckets || shownSchema == coarsestSchema {
			return shown, shownSchema, positiveCount + negativeCount + h.zero
		}
		shown.positive = shown.positive.coarser()
		shown.negative = shown.negative.coarser()
		shownSchema--
	}
}

// encode returns the buckets as Prometheus sends them. A span is a run of buckets, and its offset
// is the gap since the span before, or since index 0. Each bucket in a span has a delta: its count,
// less the count before it.
func (b buckets) encode() (spans []*dto.BucketSpan, deltas []int64) {
	if len(b.counts) == 0 {
		return nil, nil
	}
	deltas = make([]int64, 0, min(len(b.counts), MaxBuckets))

	var span *spanMessage // the last so far
	var spanEnd int       // the index after it
	var previous int64    // the count of its last bucket
	for i, count := range b.counts {
		if count == 0 {
			continue
		}

		index := b.first + i
		gap := index - spanEnd
		if span == nil || gap > maxGapInSpan {
			span = newSpanMessage(gap)
			spans = append(spans, &span.BucketSpan)
			gap = 0
		}

		for range gap {
			deltas = append(deltas, -previous)
			previous = 0
		}
		deltas = append(deltas, int64(count)-previous)
		previous = int64(count)
		span.length += uint32(gap) + 1
		spanEnd = index + 1
	}
	return spans, deltas
}
