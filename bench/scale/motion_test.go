//go:build cgo && linux

package scale

import (
	"math"
	"math/rand/v2"
	"regexp"
	"time"

	dto "github.com/prometheus/client_model/go"
)

// motion is how a series' value changes.
type motion int

const (
	still     motion = iota
	growing          // at its mean rate in the shape, give or take a tenth in each interval
	wandering        // up to a tenth below its value in the shape
	recurring        // an event that happens again every half hour
	jobSize
	birthTime
)

var (
	countsEvents = regexp.MustCompile(`(errors|crashes|stalls|exits|nonfinite|dropped|processes)_total$`)
	growsInHang  = regexp.MustCompile(`^gpu_workload_((stall|unfinished|since_launch)_seconds|elapsed_seconds_total)$`)
	wanders      = regexp.MustCompile(`(_active|_utilization|sm_occupancy)_ratio$|_per_second$|` +
		`(power_watts|temperature_celsius|unfinished_seconds|since_launch_seconds|duration_seconds)$|` +
		`^go_memstats_|memory_(used|free|held)_bytes$|^process_resident`)
)

func (s shape) motionOf(family *dto.MetricFamily) motion {
	name := family.GetName()
	isGauge := family.GetType() == dto.MetricType_GAUGE
	switch {
	case name == "gpu_communicator_ranks":
		return jobSize
	case name == "gpu_workload_crash_timestamp_seconds":
		return birthTime
	case s.hung && growsInHang.MatchString(name):
		return growing
	case s.hung:
		return still
	case countsEvents.MatchString(name):
		return recurring
	case !isGauge || name == "gpu_collective_sequence":
		return growing
	case wanders.MatchString(name):
		return wandering
	}
	return still
}

// curve gives the values of one series, or of the parts of a histogram.
type curve struct {
	source *source
	motion motion
	seed   uint64
}

// at returns what a value of the shape has become at a time, in milliseconds. Whole numbers stay whole, since they
// compress better.
func (c curve) at(base float64, milliseconds int64) float64 {
	age := float64(milliseconds-c.source.from.UnixMilli()) / 1000
	var value float64
	switch c.motion {
	case still:
		return base
	case jobSize:
		return float64(c.source.ranks)
	case birthTime:
		return float64(c.source.from.Unix())
	case recurring:
		return base * math.Ceil(age/(30*time.Minute).Seconds())
	case wandering:
		value = base * (1 - c.noise(milliseconds)/10)
	case growing:
		value = base * (1 + (age+c.noise(milliseconds)*scrapeInterval.Seconds()/10)/c.source.seconds)
	}
	if base > 1 && base == math.Floor(base) {
		return math.Floor(value)
	}
	return value
}

// noise is from 0 to 1, and the same throughout a scrape interval.
func (c curve) noise(milliseconds int64) float64 {
	var random rand.PCG
	random.Seed(c.seed, uint64(milliseconds/scrapeInterval.Milliseconds()))
	return float64(random.Uint64()>>11) / (1 << 53)
}

// buckets returns a native histogram's counts at a time, as differences like its base, and their sum.
func (c curve) buckets(base []int64, milliseconds int64) (deltas []int64, sum uint64) {
	const half = 0.5 // not whole, so it is not rounded
	growth := c.at(half, milliseconds) / half
	deltas = make([]int64, len(base))
	var inBase, last int64
	for i, delta := range base {
		inBase += delta
		count := int64(float64(inBase) * growth)
		deltas[i] = count - last
		last = count
		sum += uint64(count)
	}
	return deltas, sum
}

// histogram returns a native histogram at a time.
func (c curve) histogram(base *dto.Histogram, milliseconds int64) *dto.Histogram {
	positive, positives := c.buckets(base.GetPositiveDelta(), milliseconds)
	negative, negatives := c.buckets(base.GetNegativeDelta(), milliseconds)
	return &dto.Histogram{
		SampleCount:   new(positives + negatives + base.GetZeroCount()),
		SampleSum:     new(c.at(base.GetSampleSum(), milliseconds)),
		Schema:        base.Schema,
		ZeroThreshold: base.ZeroThreshold,
		ZeroCount:     base.ZeroCount,
		PositiveSpan:  base.PositiveSpan,
		PositiveDelta: positive,
		NegativeSpan:  base.NegativeSpan,
		NegativeDelta: negative,
	}
}
