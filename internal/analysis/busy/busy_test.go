package busy

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// kernels returns a kernel for each start and end.
func kernels(times ...int64) []gpulog.Work {
	var work []gpulog.Work
	for i := 0; i < len(times); i += 2 {
		work = append(work, gpulog.Work{Start: times[i], End: times[i+1]})
	}
	return work
}

// gained adds a batch and returns its gains, all together.
func gained(m *Meter, work []gpulog.Work) int64 {
	return gainedBy(m, gpulog.NewProcess(nil), work)
}

func newMeter() *Meter { return new(Timelines).NewMeter() }

func gainedBy(m *Meter, p *gpulog.Process, work []gpulog.Work) int64 {
	m.Add(&gpulog.Batch{Process: p, Work: work}, kernelclass.NewTable(p, nil))
	var sum int64
	for _, gain := range m.Gains() {
		sum += gain.Nanoseconds
	}
	return sum
}

func TestOverlapCountsOnce(t *testing.T) {
	earlier := kernels(10, 20, 30, 40)
	for _, c := range []struct {
		name  string
		later []gpulog.Work
		want  int64
	}{
		{name: "nothing"},
		{name: "after", later: kernels(50, 55), want: 5},
		{name: "touching", later: kernels(40, 45), want: 5},
		{name: "before", later: kernels(0, 5), want: 5},
		{name: "inside", later: kernels(12, 18)},
		{name: "the same again", later: earlier},
		{name: "over an end", later: kernels(35, 47), want: 7},
		{name: "across the gap", later: kernels(15, 35), want: 10},
		{name: "around all", later: kernels(0, 100), want: 80},
		{name: "out of order among themselves", later: kernels(60, 70, 55, 65, 22, 26, 24, 28), want: 21},
		{name: "folded", later: []gpulog.Work{{Start: 10, End: 20, Flags: gpulog.Folded}}, want: 10},
	} {
		m := newMeter()
		testkit.Equal(t, "at first", gained(m, earlier), 20)
		testkit.Equal(t, c.name, gained(m, c.later), c.want)
	}
}

func TestClassesThatOverlapCountOnceTogether(t *testing.T) {
	p := gpulog.NewProcess(nil)
	m := newMeter()
	defer m.Close()
	together := func(work ...gpulog.Work) []Gain {
		m.Add(&gpulog.Batch{Process: p, Work: work}, kernelclass.NewTable(p, nil))
		return m.AnyGains()
	}
	upload := gpulog.Work{Kind: gpulog.Copy, Start: 10, End: 15}
	testkit.Equal(t, "one stream", together(append(kernels(0, 10), upload)...), []Gain{{Class: AnyClass, Nanoseconds: 15}})

	collective := gpulog.Work{Name: p.Intern("nccl"), Stream: 1, Start: 105, End: 135}
	work := slices.Concat(kernels(100, 110), []gpulog.Work{collective}, kernels(120, 125, 130, 140, 150, 160))
	testkit.Equal(t, "two streams", together(work...), []Gain{{Class: AnyClass, Nanoseconds: 50}})

	late := gpulog.Work{Kind: gpulog.Copy, Stream: 2, Start: 138, End: 155}
	testkit.Equal(t, "a late copy", together(late), []Gain{{Class: AnyClass, Nanoseconds: 10}})
}

func TestWhatCountsAndWhere(t *testing.T) {
	p := gpulog.NewProcess(nil)
	work := []gpulog.Work{
		{Kind: gpulog.Kernel, End: 1},
		{Kind: gpulog.Kernel, End: 2, Device: 7},
		{Kind: gpulog.Kernel, End: 4, Name: p.Intern("nccl")},
		{Kind: gpulog.Copy, End: 8},
		{Kind: gpulog.Graph, End: 16},

		// None of these counts.
		{Kind: gpulog.Copy, End: 99, Direction: gpulog.HostToHost},
		{Kind: gpulog.Kernel, End: 99, Flags: gpulog.SampledNode},
		{Kind: gpulog.Copy, End: 99, Flags: gpulog.SampledNode},
		{Kind: gpulog.Graph, End: 99, Flags: gpulog.Split},
		{Kind: gpulog.ModeledTrace, End: 99},
	}

	m := newMeter()
	m.Add(&gpulog.Batch{Process: p, Work: work}, kernelclass.NewTable(p, nil))
	testkit.Equal(t, "gains", m.Gains(), []Gain{
		{Device: 0, Class: kernelclass.Compute, Nanoseconds: 1},
		{Device: 0, Class: kernelclass.Communication, Nanoseconds: 4},
		{Device: 0, Class: kernelclass.Copy, Nanoseconds: 8},
		{Device: 0, Class: kernelclass.Unknown, Nanoseconds: 16}, // the process communicates, and the graph has no list
		{Device: 7, Class: kernelclass.Compute, Nanoseconds: 2},
	})
}

// shortKernels returns n kernels that take 9 of each 10 µs, from a time on.
func shortKernels(from, n int64) []gpulog.Work {
	var work []gpulog.Work
	for i := range n {
		start := from + i*10_000
		work = append(work, gpulog.Work{Start: start, End: start + 9000, Stream: 1})
	}
	return work
}

// gainedInBatches is gained for work that comes as it would from a live process.
func gainedInBatches(m *Meter, work []gpulog.Work) int64 {
	var sum int64
	for batch := range slices.Chunk(work, 1000) {
		sum += gained(m, batch)
	}
	return sum
}

const second = int64(time.Second)

func TestALongKernelBesideManyShortOnes(t *testing.T) {
	for _, pool := range []int64{0, 1} {
		quota.SetPool(pool)
		t.Cleanup(func() { quota.SetPool(0) })
		before := quota.Held(quota.Intervals)

		m := newMeter()
		testkit.Equal(t, "the short ones", gainedInBatches(m, shortKernels(second, 500_000)), 5*second*9/10)
		testkit.Equal(t, "one beside them all", gained(m, kernels(0, 6*second)), second+5*second/10)
		testkit.Equal(t, "and another", gained(m, kernels(0, 6*second)), 0)

		m.Close()
		testkit.Equal(t, "memory that is still held", quota.Held(quota.Intervals), before)
	}
}

func TestLateWorkInOldGapsCountsInFull(t *testing.T) {
	m := newMeter()
	work := shortKernels(0, 400_000)
	var early, late []gpulog.Work
	for i := 0; i < len(work); i += 2 {
		early = append(early, work[i])
		late = append(late, work[i+1])
	}
	testkit.Equal(t, "both threads'", gainedInBatches(m, early)+gainedInBatches(m, late), 4*second*9/10)
}

// With the least memory, and any work at all, busy time lies between the truth and the elapsed time.
func TestBusyTimeWithLittleMemory(t *testing.T) {
	quota.SetPool(1)
	defer quota.SetPool(0)

	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		var work []gpulog.Work
		var now int64
		for range 20_000 {
			now += random.Int64N(200)
			length := random.Int64N(100)
			if random.IntN(2000) == 0 {
				length = random.Int64N(now + 1)
			}
			work = append(work, kernels(max(0, now-length), now)...)
		}

		var truth int64
		var all []span
		for _, w := range work {
			all = append(all, span{start: w.Start, end: w.End})
		}
		for _, s := range disjoint(all) {
			truth += s.length()
		}

		m := newMeter()
		got := gainedInBatches(m, work)
		if got < truth || got > now || float64(got) > 1.05*float64(truth) {
			t.Errorf("seed %d: %d busy of %d, where the truth is %d", seed, got, now, truth)
		}
		testkit.Equal(t, "spans are bounded", len(m.devices[0].byClass[0].spans) <= minSpans, true)
		m.Close()
	}
}

func TestTheClockStepsBack(t *testing.T) {
	for _, withIDs := range []bool{false, true} {
		work := slices.Concat(shortKernels(second, 50_000), shortKernels(second, 50_000))
		if withIDs {
			for i := range work {
				work[i].Correlation = uint32(i + 1)
			}
		}
		testkit.Equal(t, "both halves", gainedInBatches(newMeter(), work), second*9/10)
	}
}

func TestAnotherStreamIsNoStepOfTheClock(t *testing.T) {
	beside := shortKernels(second, 50_000)
	for i := range beside {
		beside[i].Stream = 2
	}
	testkit.Equal(t, "once", gainedInBatches(newMeter(), slices.Concat(shortKernels(second, 50_000), beside)), second*9/20)
}

func TestProcessesInOneSeriesShareTheirTime(t *testing.T) {
	var timelines Timelines
	run := func(rank, uuid string, work []gpulog.Work) int64 {
		p := gpulog.NewProcess(gpulog.Facts{"RANK": rank})
		p.Devices[0] = gpulog.Facts{"uuid": uuid}
		m := timelines.NewMeter()
		defer m.Close()
		return gainedBy(m, p, work)
	}

	testkit.Equal(t, "the first", run("0", "GPU-a", kernels(0, 10)), 10)
	testkit.Equal(t, "one beside it", run("0", "GPU-a", kernels(5, 12)), 2)
	testkit.Equal(t, "another rank", run("1", "GPU-a", kernels(5, 12)), 7)
	testkit.Equal(t, "another device", run("0", "GPU-b", kernels(5, 12)), 7)
	testkit.Equal(t, "unknown devices", run("0", "", kernels(5, 12))+run("0", "", kernels(5, 12)), 14)
}
