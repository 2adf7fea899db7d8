//go:build cgo && linux

package scale

import (
	"math"
	"slices"
	"testing"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/prometheus/model/histogram"
	"github.com/prometheus/prometheus/model/value"
	"github.com/prometheus/prometheus/tsdb/chunkenc"
	"github.com/prometheus/prometheus/tsdb/chunks"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const samplesInChunk = 120 // as in Prometheus

var staleMarker = math.Float64frombits(value.StaleNaN)

// scrapeTimes returns when the source is scraped in a block, in milliseconds. A scrape after its end finds it gone.
func (s *source) scrapeTimes(b block) (times []int64) {
	interval := scrapeInterval.Milliseconds()
	offset := int64(hash(s.target["instance"]) % uint64(interval))
	for at := b.start.UnixMilli() + offset; at < min(b.end().UnixMilli(), s.to.UnixMilli()+interval); at += interval {
		if at >= s.from.UnixMilli() {
			times = append(times, at)
		}
	}
	return times
}

func (s series) chunks(t testing.TB, times []int64) (all []chunks.Meta) {
	for part := range slices.Chunk(times, samplesInChunk) {
		chunk := chunks.Meta{MinTime: part[0], MaxTime: part[len(part)-1]}
		if s.histogram == nil {
			chunk.Chunk = s.floatChunk(t, part)
		} else {
			chunk.Chunk = s.histogramChunk(t, part)
		}
		all = append(all, chunk)
	}
	return all
}

func (s series) floatChunk(t testing.TB, times []int64) chunkenc.Chunk {
	chunk := chunkenc.NewXORChunk()
	appender := testkit.Must(chunk.Appender())(t)
	end := s.source.to.UnixMilli()
	for _, at := range times {
		sample := staleMarker
		if at < end {
			sample = s.at(s.base, at)
		}
		appender.Append(0, at, sample)
	}
	return chunk
}

func (s series) histogramChunk(t testing.TB, times []int64) chunkenc.Chunk {
	chunk := chunkenc.NewHistogramChunk()
	appender := testkit.Must(chunk.Appender())(t)
	positive := spansOf(s.histogram.GetPositiveSpan())
	negative := spansOf(s.histogram.GetNegativeSpan())
	for _, at := range times {
		sample := &histogram.Histogram{Sum: staleMarker}
		if at < s.source.to.UnixMilli() {
			h := s.curve.histogram(s.histogram, at)
			sample = &histogram.Histogram{
				Schema: h.GetSchema(), Count: h.GetSampleCount(), Sum: h.GetSampleSum(),
				ZeroThreshold: h.GetZeroThreshold(), ZeroCount: h.GetZeroCount(),
				PositiveSpans: positive, PositiveBuckets: h.GetPositiveDelta(),
				NegativeSpans: negative, NegativeBuckets: h.GetNegativeDelta(),
			}
		}
		if _, _, _, err := appender.AppendHistogram(nil, 0, at, sample, true); err != nil {
			t.Fatalf("%s: %v", s.labels, err)
		}
	}
	return chunk
}

func spansOf(spans []*dto.BucketSpan) (all []histogram.Span) {
	for _, span := range spans {
		all = append(all, histogram.Span{Offset: span.GetOffset(), Length: span.GetLength()})
	}
	return all
}
