package busy

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// workload returns the lanes of a run of some length, whose short kernels take d.
type workload func(d, run time.Duration) []lane

func lockstep(streams int) workload {
	return func(d, _ time.Duration) []lane { return slices.Repeat([]lane{{length: d, load: 0.4}}, streams) }
}

func independent(streams int, load float64) workload {
	return func(d, _ time.Duration) []lane {
		return slices.Repeat([]lane{{length: d, load: load, random: true}}, streams)
	}
}

func halfOverlap(d, _ time.Duration) []lane {
	return []lane{{length: d, load: 0.4}, {length: d, load: 0.4, start: d / 2}}
}

func takingTurns(d, _ time.Duration) []lane { return []lane{{length: d, load: 0.8, pool: 32}} }

// besideLong has streams in lockstep, and long kernels in one more.
func besideLong(streams int, long time.Duration) workload {
	return func(d, run time.Duration) []lane {
		return append(lockstep(streams)(d, run), lane{length: long, load: 0.4})
	}
}

// overlapEnds has two streams in lockstep for half of the run. Then they take turns.
func overlapEnds(d, run time.Duration) []lane {
	return []lane{
		{length: d, load: 0.4},
		{length: d, load: 0.4, end: run / 2},
		{length: d, load: 0.4, start: run/2 + d},
	}
}

// meanError returns the error of busy time in percent, over several seeds. Every other one has the young schedule.
func meanError(w workload, d, run time.Duration, seeds uint64) float64 {
	var sum float64
	for seed := range seeds {
		young := seed%2 == 0
		sum += newSimulation(w(d, run), young, seed).runFor(run) - 1
	}
	return 100 * sum / float64(seeds)
}

func TestOverlapAgainstTheTrueUnion(t *testing.T) {
	lengths := [...]time.Duration{5 * us, 20 * us, 100 * us, 500 * us}

	// The most error in percent, for each length of kernel: the bias, and three standard errors of the mean.
	// Lockstep reads high, since chance can make the overlap seem less than whole, but never more.
	type bounds [len(lengths)]float64
	for _, c := range []struct {
		name        string
		workload    workload
		in1s, in15s bounds
	}{
		{"two in lockstep", lockstep(2), bounds{88, 68, 44, 19}, bounds{49, 35, 19, 8}},
		{"four in lockstep", lockstep(4), bounds{96, 64, 36, 11}, bounds{27, 21, 11, 4}},
		{"half overlap", halfOverlap, bounds{29, 22, 14, 6}, bounds{18, 12, 7, 3}},
		{"independent and light", independent(2, 0.2), bounds{15, 13, 11, 5}, bounds{13, 11, 6, 3}},
		{"two that saturate", independent(2, 0.95), bounds{2, 2, 2, 2}, bounds{1, 2, 2, 1}},
		{"four that just saturate", independent(4, 0.6), bounds{14, 13, 10, 4}, bounds{8, 7, 4, 3}},
		{"a pool takes turns", takingTurns, bounds{0.1, 0.1, 0.1, 0.1}, bounds{0.1, 0.1, 0.1, 0.1}},
		{"one beside long kernels", besideLong(1, 10*ms), bounds{2, 2, 2, 2}, bounds{1, 1, 1, 1}},
		{"two beside long kernels", besideLong(2, 300*ms), bounds{23, 22, 14, 7}, bounds{20, 15, 10, 4}},
		{"the overlap ends", overlapEnds, bounds{30, 22, 18, 19}, bounds{23, 20, 19, 16}},
	} {
		t.Run(c.name, func(t *testing.T) {
			check := func(d, run time.Duration, seeds uint64, most float64) {
				if got := meanError(c.workload, d, run, seeds); math.Abs(got) > most {
					t.Errorf("kernels of %v for %v are off by %+.1f%%, want at most %g%%", d, run, got, most)
				}
			}
			for i, d := range lengths {
				check(d, time.Second, 16, c.in1s[i])
				check(d, 15*time.Second, 4, c.in15s[i])
			}
		})
	}
}

func TestALongKernelHidesShortOnesOnce(t *testing.T) {
	for _, long := range []time.Duration{time.Second, 10 * time.Second} {
		r := newLightRun()
		r.stream = 1
		r.sample(-ms, 0, 1)
		before := r.read(0)

		r.stream = 2
		for at := 100 * ms; at <= long; at += 100 * ms {
			r.sample(at-ms, at, 50)
			r.read(at)
		}
		r.stream = 1
		r.sample(0, long, 1)
		testkit.Equal(t, "at its end", r.read(long)-before, long)
		testkit.Equal(t, "after idle time", r.read(long+time.Second)-before, long)

		r.stream = 2
		r.sample(long+2*time.Second-ms, long+2*time.Second, 50)
		testkit.Equal(t, "with later short ones", r.read(long+2*time.Second)-before, long+50*ms)
		r.meter.Close()
	}
}

func TestASeldomUsedStreamLeavesLockstepAsItIs(t *testing.T) {
	var c concurrency
	c.add(streamID{stream: 1}, 1000, 1)
	c.add(streamID{stream: 2}, 1000, 1)
	for stream := range uint32(2 * maxStreams) {
		c.add(streamID{stream: 3 + stream}, 0.1, 0)
	}
	testkit.Near(t, "share", c.busyShare(), 0.5, 0.01)
}

func TestMoreStreamsInLockstepThanAreToldApart(t *testing.T) {
	s := newSimulation(lockstep(2*maxStreams)(100*us, 0), true, 0)
	testkit.Near(t, "busy, as a multiple of the truth", s.runFor(2*time.Second), 1, 0.1)
}

func TestOverlapIsTheSameFromARecording(t *testing.T) {
	for _, streams := range []int{4, 64} { // so many make batches that are read back in parts
		var recording bytes.Buffer
		live := newSimulation(besideLong(streams, 10*ms)(100*us, 0), true, 0)
		live.run.recorder = gpulog.NewRecorder(&recording, 0)
		live.runFor(2 * time.Second)
		testkit.Check(t, live.run.recorder.Close())

		replay := newLightRun()
		testkit.Check(t, gpulog.Read(&recording, replay))
		replay.meter.Close()
		testkit.Equal(t, "busy", replay.busy, live.run.busy)
	}
}

func TestOverlapTakesMemoryOnlyForASecondStream(t *testing.T) {
	for _, c := range []struct {
		name    string
		streams uint32
		pool    int64
		want    int
	}{
		{name: "one stream", streams: 1},
		{name: "many", streams: 1000, want: 2 * overlapBytes},
		{name: "many, with no room", streams: 1000, pool: 1},
	} {
		testkit.LimitMemory(t, c.pool)
		before := quota.Held(quota.Intervals)

		r := newLightRun()
		for i := range uint32(2000) {
			r.stream = i % c.streams
			end := time.Duration(i) * ms
			r.sample(end-10*us, end, 10)
		}
		testkit.Equal(t, c.name+": busy", r.read(2*time.Second), 200*ms)
		testkit.Equal(t, c.name+": bytes", r.meter.memory.Bytes(), c.want)

		r.meter.Close()
		testkit.Equal(t, c.name+": still held", quota.Held(quota.Intervals), before)
	}
}

func TestOverlapOfAbsurdSamplesStaysInRange(t *testing.T) {
	random := rand.New(rand.NewPCG(0, 0))
	anySize := func(bits int) int64 { return random.Int64N(1 << random.IntN(bits)) }

	var o overlap
	memory := quota.Account{Use: quota.Intervals}
	defer memory.Close()
	for range 200 {
		for range 50 {
			start := anySize(63)
			w := gpulog.Work{Start: start, End: start + anySize(56), Stream: uint32(anySize(8))}
			o.add(&gpulog.Sample{Work: w, Weight: 1 + uint32(anySize(32))}, &memory)
		}
		overlapped := o.settle(int64(random.Uint64()))

		isInRange := o.recent.share > 0 && o.recent.share <= 1 && math.Abs(float64(overlapped)) <= maxOverlap
		if !isInRange {
			t.Fatalf("the share is %g, and the overlap %d", o.recent.share, overlapped)
		}
	}
}
