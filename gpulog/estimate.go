package gpulog

import (
	"maps"
	"slices"
	"time"
	"unsafe"

	"github.com/gpuexporter/gpu-exporter/internal/quota"
)

const (
	// Light timers time a counter's launches about once in each sampleEvery of their cost, and so all that are longer.
	sampleEvery = 2 * time.Millisecond
	// longestGap is the most time between two samples of shorter launches.
	longestGap = 2 * sampleEvery
	// shortestSample is shown for a launch that noise makes shorter than the events' own cost.
	shortestSample = 100 * time.Nanosecond
	// meanDecay is what each new sample leaves of the weight of those before it, in a counter's recent mean.
	meanDecay = 0.875

	estimateBytes = int(unsafe.Sizeof(estimate{})) + mapEntryBytes
)

// estimator turns one process's counts and samples into Estimated work.
//
// A sample's duration times its weight is an unbiased estimate of the time of the launches that it stands for. So that
// time does not lag behind launches, those since the last sample are credited ahead at their counter's recent mean.
// Credit is never taken back: what proves too much is a debt against later samples. While the device is stalled, the
// launches may never run, so no more of them are credited ahead.
type estimator struct {
	byCounter map[uint32]*estimate
	sampled   []*estimate // by the batch in hand
	account   quota.Account
}

// estimate is the state of one counter.
type estimate struct {
	what      Count // with no launches or bytes
	uncovered int64 // launches counted, less the samples' weights; negative while a sample is ahead of its count
	ahead     int64 // of the uncovered launches, those that have been credited
	balance   int64 // nanoseconds that the samples show, less those credited

	recentNanoseconds, recentWeight float64
	largestWeight                   float64 // of the recent samples

	sampledUntil int64 // the end of the latest sample
	timeToRun    int64 // from then until the process's clean exit; 0 before that
}

// apply takes the counts out of a batch, finishes its samples, and appends the work that both stand for.
func (e *estimator) apply(b *Batch) {
	stalled := b.Stalled != 0
	for i := range b.Samples {
		if b.Samples[i].Counter != 0 {
			e.takeSample(&b.Samples[i])
		}
	}
	for i := range b.Counts {
		b.Work = e.takeCount(b.Work, &b.Counts[i], stalled)
	}
	b.Counts = b.Counts[:0]

	for _, s := range e.sampled {
		b.Work = s.appendGain(b.Work, s.what, stalled)
	}
	clear(e.sampled)
	e.sampled = e.sampled[:0]

	if b.Exit.ended() {
		for _, id := range slices.Sorted(maps.Keys(e.byCounter)) {
			b.Work = e.byCounter[id].appendLast(b.Work, b.Status)
		}
	}
}

func (e *estimator) takeSample(sample *Sample) {
	w := &sample.Work
	what := Count{
		Counter: sample.Counter, Name: w.Name, Graph: w.Graph, Kind: w.Kind, Device: w.Device, Direction: w.Direction,
		Pageable: w.Pageable,
	}
	s := e.estimateOf(what)
	e.sampled = append(e.sampled, s)

	// The sums take a negative duration as it is. Raising it would make short kernels seem longer on average.
	nanoseconds := w.Duration() - int64(sample.Overhead)
	s.observe(nanoseconds, int64(sample.Weight))
	s.sampledUntil = max(s.sampledUntil, w.End)

	w.End = w.Start + max(nanoseconds, min(w.Duration(), int64(shortestSample)))
	sample.Counter = 0
	sample.Overhead = 0
}

func (e *estimator) takeCount(work []Work, c *Count, stalled bool) []Work {
	if c.Awaited != 0 || c.Counter == 0 { // no sample will ever stand for these
		return c.appendWork(work, Untimed)
	}

	what := *c
	what.Launches = 0
	what.Bytes = 0
	s := e.estimateOf(what)
	s.what = what
	s.uncovered += int64(c.Launches)
	return s.appendGain(work, *c, stalled)
}

// estimateOf returns a counter's state. With no memory for that it returns one that is not kept, so the counter's
// launches and its samples' time still count, but nothing is credited ahead.
func (e *estimator) estimateOf(what Count) *estimate {
	if s := e.byCounter[what.Counter]; s != nil {
		return s
	}

	s := &estimate{what: what}
	e.account.Use = quota.Processes
	if len(e.byCounter) >= maxCounters || !e.account.TakeShare(estimateBytes) {
		quota.Shed(quota.Processes, 1)
		return s
	}
	if e.byCounter == nil {
		e.byCounter = map[uint32]*estimate{}
	}
	e.byCounter[what.Counter] = s
	return s
}

// close gives back the memory, after the process's last batch.
func (e *estimator) close() {
	e.account.Close()
	*e = estimator{}
}

// observe takes in one launch that stands for weight of them.
func (s *estimate) observe(nanoseconds, weight int64) {
	s.uncovered -= weight
	s.ahead = max(0, s.ahead-weight)
	s.balance = min(max(s.balance+nanoseconds*weight, -maxSampleNanoseconds), maxSampleNanoseconds)
	s.recentNanoseconds = s.recentNanoseconds*meanDecay + float64(nanoseconds*weight)
	s.recentWeight = s.recentWeight*meanDecay + float64(weight)
	s.largestWeight = max(s.largestWeight*meanDecay, float64(weight))
}

// recentMean returns the nanoseconds of a launch, or 0 before the first sample.
func (s *estimate) recentMean() float64 {
	if s.recentWeight == 0 {
		return 0
	}
	return max(0, s.recentNanoseconds/s.recentWeight)
}

// dueAhead returns how many of the uncovered launches are credited before their sample comes.
func (s *estimate) dueAhead() int64 {
	if s.recentWeight == 0 || s.uncovered <= 0 {
		return 0
	}
	mean := s.recentMean()

	// Only as many as can lie between two samples. More are still queued, or never ended.
	// A graph that is slow to submit has gaps even if it is long.
	inOneGap := 2 * (s.largestWeight - 1)
	if mean < float64(sampleEvery) {
		inOneGap = max(inOneGap, float64(longestGap)/max(1, mean))
	}
	couldHaveRun := float64(s.timeToRun) / max(1, mean)
	return min(s.uncovered, int64(max(inOneGap, couldHaveRun)))
}

// appendGain appends the launches and bytes of a count, with the time that is now due, if there is any of those.
func (s *estimate) appendGain(work []Work, c Count, stalled bool) []Work {
	if !stalled {
		s.ahead = s.dueAhead()
	}
	credit := max(0, s.balance+int64(float64(s.ahead)*s.recentMean()))
	s.balance -= credit
	if credit == 0 && c.Launches == 0 && c.Bytes == 0 {
		return work
	}

	first := len(work)
	work = c.appendWork(work, Estimated)
	work[first].End = credit
	return work
}

// appendLast appends what is left when the process has ended.
//
// A gap may be far longer than usual: it was drawn before anything was known of the counter, or its sample was spoiled.
// No sample will close the last one. So after a clean exit, all of its launches that had the time to run are credited.
func (s *estimate) appendLast(work []Work, status Status) []Work {
	if status.Exit == Clean && status.Time > s.sampledUntil {
		s.timeToRun = min(status.Time-s.sampledUntil, maxSampleNanoseconds)
	}
	work = s.appendGain(work, s.what, status.Stalled != 0)
	return s.appendUntimed(work)
}

// appendUntimed appends what says how many launches were left with no time.
func (s *estimate) appendUntimed(work []Work) []Work {
	if s.uncovered <= s.ahead {
		return work
	}
	untimed := s.what
	untimed.Launches = uint64(min(s.uncovered-s.ahead, maxCountLaunches))

	first := len(work)
	work = untimed.appendWork(work, Estimated|Untimed)
	for i := first; i < len(work); i++ { // they have been counted already
		work[i].Launch = work[i].Count
		work[i].Count = 0
	}
	return work
}
