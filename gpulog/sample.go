package gpulog

import "github.com/gpuexporter/gpu-exporter/internal/frames"

// Sample is one launch that light timers timed. Its launch and its time are also in the Estimated [Work] records, so
// it adds to no total: it is for histograms, occupancy, coverage and timelines.
//
// A sample whose work is Folded is the sum of several. The work's count then says how many, its duration is the sum of
// each one's duration times its weight, and the weight is the sum of theirs. It belongs in a histogram only if it is
// also Alike. In a sample of up to 128 bytes the work lacks its last word.
type Sample struct {
	Work     Work   // the launch, whose start and end are those of the two events around it
	Weight   uint32 // the launches that it stands for: itself, and those of its counter since the sample before
	Counter  uint32 // the id of its counter, or 0 once a reader has taken it into the estimates
	Overhead uint32 // nanoseconds that the events add, or 0 once a reader has taken them off
	_        uint32
	Measured int64 // if the work is Folded, the sum of the durations with no weights
}

// Launches returns how many launches the sample stands for.
func (s *Sample) Launches() uint64 { return uint64(s.Weight) }

// Timed returns how many of those launches were really timed.
func (s *Sample) Timed() uint64 { return uint64(s.Work.Count) }

// Nanoseconds returns the time of all the launches that the sample stands for.
func (s *Sample) Nanoseconds() int64 {
	if s.Work.Flags&Folded != 0 {
		return s.Work.Duration()
	}
	return s.Work.Duration() * int64(s.Weight)
}

// TimedNanoseconds returns the time of the launches that were really timed.
func (s *Sample) TimedNanoseconds() int64 {
	if s.Work.Flags&Folded != 0 {
		return s.Measured
	}
	return s.Work.Duration()
}

// Seconds returns the length of one launch. For a folded sample, that is the weighted mean.
func (s *Sample) Seconds() float64 {
	if s.Work.Flags&Folded != 0 {
		return meanSeconds(s.Work.Duration(), s.Weight)
	}
	return meanSeconds(s.Work.Duration(), 1)
}

// InHistogram reports whether [Sample.Seconds] may be observed [Sample.Launches] times in a histogram. That is false
// only for the sums of a recording that had no room for buckets.
func (s *Sample) InHistogram() bool { return s.Work.Flags&(Folded|Alike) != Folded }

var sampleRules = rules[Sample]{valid: (*Sample).valid, fold: foldSamples, pooled: true, migrate: migrateSamples}

// migrateSamples takes the samples of up to 128 bytes, whose work ends before its stack.
func migrateSamples(body []uint64) []uint64 {
	const oldWords, oldWorkWords = 16, 13
	return frames.WidenArray(body, oldWords, oldWorkWords)
}

// These keep sums of samples from overflowing.
const (
	maxSampleNanoseconds = 1 << 56 // that one stands for: two years
	maxOverhead          = 1 << 30 // a second
)

func (s *Sample) valid(p *Process) bool {
	w := &s.Work
	if !w.valid(p) || w.Kind > Graph || w.Count == 0 || w.Count > s.Weight || s.Weight > maxWorkLaunches {
		return false
	}
	if s.Overhead > maxOverhead {
		return false
	}
	if w.Flags&Folded != 0 {
		return s.Counter == 0 && w.Flags&^Alike == Folded && s.Measured >= 0 && s.Measured <= w.Duration()
	}
	return w.Flags == 0 && w.Count == 1 && w.Duration() <= maxSampleNanoseconds/int64(s.Weight)
}

func foldSamples(t *totals, samples []Sample, _ *Process) {
	sums := indexOf[workKey](t, &t.Samples)
	for i := range samples {
		s := &samples[i]
		key := t.sampleKey(s)
		sum := sums.find(key)
		if sum == nil || sum.Weight+s.Weight > maxWorkLaunches {
			sum = newSampleSum(sums, key.within(t.room), s)
		}

		sum.Work.End += s.Nanoseconds()
		sum.Work.Count += s.Work.Count
		sum.Weight += s.Weight
		sum.Measured += s.TimedNanoseconds()
	}
}

// newSampleSum returns a sum with the given key that has room for s.
func newSampleSum(sums index[workKey, Sample], key workKey, s *Sample) *Sample {
	if sum := sums.find(key); sum != nil {
		sums.restartIfFull(key, sum.Weight+s.Weight)
	}
	return sums.at(key, Sample{Work: key.emptySum(&s.Work)})
}

func (t *totals) sampleKey(s *Sample) workKey {
	key := t.workKey(&s.Work)
	key.flags = Folded
	key.bucket = 0
	if s.InHistogram() {
		key.flags |= Alike
		key.bucket = bucketOf(s.Seconds())
	}
	return key
}
