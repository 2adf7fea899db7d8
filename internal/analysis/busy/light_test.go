package busy

import (
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const ms = time.Millisecond

// lightRun feeds a meter as light timers would. Its times are since an hour after 1970.
type lightRun struct {
	meter    *Meter
	batch    gpulog.Batch
	busy     time.Duration // the sum over classes
	together time.Duration // of any class

	kind     gpulog.WorkKind  // of the next work
	stream   uint32           // of the next samples
	recorder *gpulog.Recorder // gets each batch too; may be nil
}

func newLightRun() *lightRun {
	return &lightRun{meter: newMeter(), batch: gpulog.Batch{Process: gpulog.NewProcess(nil)}}
}

func (r *lightRun) credit(d time.Duration) {
	r.batch.Work = append(r.batch.Work, gpulog.Work{Kind: r.kind, End: int64(d), Flags: gpulog.Estimated | gpulog.Folded})
}

func (r *lightRun) sampleOnly(start, end time.Duration, weight uint32) {
	w := gpulog.Work{Start: int64(time.Hour + start), End: int64(time.Hour + end), Count: 1, Stream: r.stream}
	w.Kind = r.kind
	r.batch.Samples = append(r.batch.Samples, gpulog.Sample{Work: w, Weight: weight})
}

func (r *lightRun) sample(start, end time.Duration, weight uint32) {
	r.sampleOnly(start, end, weight)
	r.credit((end - start) * time.Duration(weight))
}

// read ends a batch, and returns the busy time so far.
func (r *lightRun) read(at time.Duration) time.Duration {
	r.batch.Time = int64(time.Hour + at)
	if r.recorder != nil {
		r.recorder.Consume(&r.batch)
	}
	r.Consume(&r.batch)
	r.batch.Reset()
	return r.busy
}

// Consume implements [gpulog.Sink].
func (r *lightRun) Consume(b *gpulog.Batch) {
	r.meter.Add(b, kernelclass.NewTable(b.Process, nil))
	for _, gain := range r.meter.Gains() {
		r.busy += time.Duration(gain.Nanoseconds)
	}
	for _, gain := range r.meter.AnyGains() {
		r.together += time.Duration(gain.Nanoseconds)
	}
}

func TestEstimatesThatRanBesideAnotherClassCountOnceTogether(t *testing.T) {
	r := newLightRun()
	r.sample(0, 10*ms, 1)

	r.kind = gpulog.Copy
	r.stream = 1
	r.sample(90*ms, 130*ms, 1)

	r.kind = gpulog.Kernel
	r.stream = 0
	r.sample(100*ms, 101*ms, 20)
	r.sample(150*ms, 151*ms, 20)
	testkit.Equal(t, "by class", r.read(200*ms), 90*ms)
	testkit.Equal(t, "together", r.together, 70*ms)
}

func TestSamplesOfSingleLaunchesCountOnce(t *testing.T) {
	r := newLightRun()
	r.sample(0, 10*ms, 1)
	r.sample(5*ms, 15*ms, 1)
	testkit.Equal(t, "overlapping", r.read(100*ms), 15*ms)

	r.sample(199*ms, 200*ms, 20)
	testkit.Equal(t, "with one that stands for more", r.read(200*ms), 35*ms)

	r.sampleOnly(200*ms, 210*ms, 1)
	r.read(300 * ms)
	r.credit(10 * ms)
	testkit.Equal(t, "before its estimate", r.read(400*ms), 45*ms)

	r.credit(ms)
	r.read(500 * ms)
	r.sampleOnly(500*ms, 501*ms, 1)
	testkit.Equal(t, "after its estimate", r.read(600*ms), 46*ms)
}

func TestEstimatesNeverOutrunTime(t *testing.T) {
	r := newLightRun()
	r.sample(-time.Minute, ms-time.Minute, 1)
	before := r.read(0)

	for at := 100 * ms; at <= 10*time.Second; at += 100 * ms {
		for range 3 { // streams
			r.sample(at-ms, at, 100)
		}
		testkit.Equal(t, "busy", r.read(at)-before, at)
	}
	testkit.Equal(t, "long after", r.read(time.Minute)-before, 10*time.Second+time.Duration(maxPending))
}

func TestEstimatesThatComeLateAndInBurstsAreNotCut(t *testing.T) {
	r := newLightRun()
	for at := 50 * ms; at <= 21*time.Second; at += 50 * ms {
		if end := at - 250*ms; end > 0 && end <= 20*time.Second && end%(400*ms) == 0 {
			r.sample(end-201*ms, end-200*ms, 200)
			r.sample(end-ms, end, 200)
		}
		r.read(at)
	}
	testkit.Equal(t, "busy", r.busy, 20*time.Second)
}

func TestALongKernelCountsOnlyForTheTimeThatWasIdle(t *testing.T) {
	for _, shortKernels := range []uint32{0, 100} { // in each 100 ms, on another stream
		r := newLightRun()
		r.sample(0, ms, 1)
		for at := 100 * ms; at < 12*time.Second; at += 100 * ms {
			if shortKernels > 0 {
				r.sample(at-ms, at, shortKernels)
			}
			r.read(at)
		}
		r.sample(0, 12*time.Second, 1)
		testkit.Equal(t, "busy", r.read(12*time.Second), 12*time.Second)
	}
}

func TestEstimatesAfterTheClockIsSetBack(t *testing.T) {
	r := newLightRun()
	for range 2 {
		for at := 100 * ms; at <= 5*time.Second; at += 100 * ms {
			r.sample(at-100*ms, at-50*ms, 1)
			r.sample(at-ms, at, 30)
			r.read(at)
		}
	}
	testkit.Equal(t, "busy", r.busy, 8*time.Second)
}

func TestEstimatesInARecordingsSums(t *testing.T) {
	const sum = gpulog.Estimated | gpulog.Folded
	testkit.Equal(t, "by themselves", gained(newMeter(), []gpulog.Work{{End: 7, Flags: sum}}), 7)
	testkit.Equal(t, "with busy records", gained(newMeter(), []gpulog.Work{{End: 7, Flags: sum | gpulog.BusyApart}}), 0)
}
