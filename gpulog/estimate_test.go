package gpulog_test

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const (
	us = int64(time.Microsecond)
	ms = int64(time.Millisecond)

	eventOverhead = 2500 // nanoseconds
	sampleStart   = 1e18
)

// lightKernel is a kernel under light timers, as a producer sees it.
type lightKernel struct {
	id       uint32 // of its counter and its name
	duration func(launch int) int64
	random   *rand.Rand

	launches, nanoseconds int64 // the truth
	weight, gap           uint32
}

// launch adds n launches to a batch: their count, and the samples among them. The events' cost is noisy.
func (k *lightKernel) launch(b *gpulog.Batch, n int) {
	for range n {
		duration := k.duration(int(k.launches))
		k.launches++
		k.nanoseconds += duration
		k.weight++
		if k.weight < k.gap {
			continue
		}

		noise := k.random.Int64N(2*eventOverhead+1) - eventOverhead
		b.Samples = append(b.Samples, sampleOf(k.id, duration+noise, k.weight))
		k.weight = 0
		k.gap = 1
		if mean := k.nanoseconds / k.launches; mean < 2*ms {
			k.gap += k.random.Uint32N(uint32(min(400, 4*ms/mean)))
		}
	}
	b.Counts = append(b.Counts, countOf(k.id, uint64(n)))
}

func sampleOf(counter uint32, nanoseconds int64, weight uint32) gpulog.Sample {
	w := gpulog.Work{Name: counter, Start: sampleStart, End: sampleStart + nanoseconds + eventOverhead, Count: 1}
	return gpulog.Sample{Work: w, Weight: weight, Counter: counter, Overhead: eventOverhead}
}

func countOf(counter uint32, launches uint64) gpulog.Count {
	return gpulog.Count{Counter: counter, Name: counter, Launches: launches}
}

// workTotals is what a sink adds up.
type workTotals struct{ Launches, Nanoseconds, Untimed, Bytes int64 }

func totalsOf(work []gpulog.Work) (sum workTotals) {
	for _, w := range work {
		sum.Launches += int64(w.Count)
		sum.Nanoseconds += w.Duration()
		sum.Untimed += int64(w.UntimedLaunches())
		sum.Bytes += int64(w.Bytes)
	}
	return sum
}

// estimated passes one process's batches through a reader, and returns the totals after each.
func estimated(t *testing.T, batches ...*gpulog.Batch) (after []workTotals) {
	p := newProcess()
	for _, b := range batches {
		b.Process = p
	}

	var work []gpulog.Work
	sink := gpulog.SinkFunc(func(b *gpulog.Batch) {
		testkit.Equal(t, "counts and losses", len(b.Counts)+len(b.Losses), 0)
		work = append(work, b.Work...)
		after = append(after, totalsOf(work))
	})
	testkit.Check(t, gpulog.Read(bytes.NewReader(record(t, batches...)), sink))
	return after[:len(batches)]
}

func samples(all ...gpulog.Sample) *gpulog.Batch { return &gpulog.Batch{Samples: all} }
func counted(all ...gpulog.Count) *gpulog.Batch  { return &gpulog.Batch{Counts: all} }
func ending(exit gpulog.Exit) *gpulog.Batch      { return &gpulog.Batch{Status: gpulog.Status{Exit: exit}} }

// endingAfter is ending for a process that ran so long after the start of its samples.
func endingAfter(exit gpulog.Exit, nanoseconds int64) *gpulog.Batch {
	b := ending(exit)
	b.Time = sampleStart + nanoseconds
	return b
}

func stalled(b *gpulog.Batch) *gpulog.Batch {
	b.Stalled = 1
	return b
}

func TestEstimatesAreUnbiased(t *testing.T) {
	source := rand.NewPCG(0, 0)
	random := rand.New(source)
	durations := map[string]func(int) int64{
		"steady":   func(int) int64 { return 20 * us },
		"periodic": func(i int) int64 { return int64(1+i%32) * 4 * us },
		"bimodal":  func(int) int64 { return []int64{5 * us, 5 * us, 5 * us, 200 * us}[random.IntN(4)] },
		"rising":   func(i int) int64 { return 10*us + int64(i) },
		"falling":  func(i int) int64 { return 210*us - int64(i) },
		"tiny":     func(int) int64 { return us }, // three samples in ten come out below 0
		"long":     func(i int) int64 { return 3*ms + int64(i%7)*ms },
	}
	const runs = 20
	for name, duration := range durations {
		source.Seed(1, 2)
		var ratios float64
		for range runs {
			k := lightKernel{id: 1, duration: duration, random: random}
			var batches []*gpulog.Batch
			for range 100 {
				batches = append(batches, &gpulog.Batch{})
				k.launch(batches[len(batches)-1], min(2000, int(200*ms/duration(0))))
			}

			got := estimated(t, batches...)[len(batches)-1]
			testkit.Equal(t, name+" launches", got.Launches, k.launches)
			ratios += float64(got.Nanoseconds) / float64(k.nanoseconds)
		}
		t.Logf("%s: %.4f of the truth", name, ratios/runs)
		testkit.Near(t, name, ratios/runs, 1, 0.015)
	}
}

func TestHowLaunchesAreCredited(t *testing.T) {
	for name, c := range map[string]struct {
		batches []*gpulog.Batch
		want    []workTotals
	}{
		"ahead at the mean, and by no more than 4 ms": {
			batches: []*gpulog.Batch{
				counted(countOf(1, 1)), samples(sampleOf(1, 10*us, 1)), counted(countOf(1, 99)), counted(countOf(1, 900)),
				ending(gpulog.Unclean),
			},
			want: []workTotals{
				{Launches: 1},
				{Launches: 1, Nanoseconds: 10 * us},
				{Launches: 100, Nanoseconds: ms},
				{Launches: 1000, Nanoseconds: 4010 * us},
				{Launches: 1000, Nanoseconds: 4010 * us, Untimed: 599},
			},
		},
		"too much is a debt": {
			batches: []*gpulog.Batch{
				samples(sampleOf(1, 100*us, 1)), counted(countOf(1, 21)), samples(sampleOf(1, 10*us, 20)),
				samples(sampleOf(1, 10*us, 200)), counted(countOf(1, 200)), ending(gpulog.Clean),
			},
			want: []workTotals{
				{Nanoseconds: 100 * us},
				{Launches: 21, Nanoseconds: 2100 * us},
				{Launches: 21, Nanoseconds: 2100 * us},
				{Launches: 21, Nanoseconds: 2300 * us},
				{Launches: 221, Nanoseconds: 2300 * us},
				{Launches: 221, Nanoseconds: 2300 * us},
			},
		},
		"a long kernel that may never end gets nothing ahead": {
			batches: []*gpulog.Batch{samples(sampleOf(1, 2*ms, 1)), counted(countOf(1, 3)), ending(gpulog.Unclean)},
			want: []workTotals{
				{Nanoseconds: 2 * ms}, {Launches: 3, Nanoseconds: 2 * ms}, {Launches: 3, Nanoseconds: 2 * ms, Untimed: 2},
			},
		},
		"nothing more ahead during a stall": {
			batches: []*gpulog.Batch{
				samples(sampleOf(1, 10*us, 1)), counted(countOf(1, 11)), stalled(counted(countOf(1, 50))),
				stalled(endingAfter(gpulog.Clean, 1000*ms)),
			},
			want: []workTotals{
				{Nanoseconds: 10 * us},
				{Launches: 11, Nanoseconds: 110 * us},
				{Launches: 61, Nanoseconds: 110 * us},
				{Launches: 61, Nanoseconds: 110 * us, Untimed: 50},
			},
		},
		"a stall that ends": {
			batches: []*gpulog.Batch{samples(sampleOf(1, 10*us, 1)), stalled(counted(countOf(1, 51))), ending(gpulog.Unclean)},
			want: []workTotals{
				{Nanoseconds: 10 * us}, {Launches: 51, Nanoseconds: 10 * us}, {Launches: 51, Nanoseconds: 510 * us},
			},
		},
		"samples may still come after the reader has left": {
			batches: []*gpulog.Batch{counted(countOf(1, 3)), ending(gpulog.Detached)},
			want:    []workTotals{{Launches: 3}, {Launches: 3}},
		},
		"awaited launches are untimed once": {
			batches: []*gpulog.Batch{counted(gpulog.Count{Counter: 1, Launches: 7, Awaited: 1}), ending(gpulog.Clean)},
			want:    []workTotals{{Launches: 7, Untimed: 7}, {Launches: 7, Untimed: 7}},
		},
		"more launches than a record holds": {
			batches: []*gpulog.Batch{counted(gpulog.Count{Counter: 1, Launches: 1e10, Bytes: 5}), ending(gpulog.Clean)},
			want:    []workTotals{{Launches: 1e10, Bytes: 5}, {Launches: 1e10, Untimed: 1e10, Bytes: 5}},
		},
	} {
		testkit.Equal(t, name, estimated(t, c.batches...), c.want)
	}
}

func TestTheLastGapIsCreditedAsFarAsItCanHaveRun(t *testing.T) {
	for name, c := range map[string]struct {
		last                 *gpulog.Batch
		nanoseconds, untimed int64
	}{
		"the program waited":       {last: endingAfter(gpulog.Clean, 1000*ms), nanoseconds: 150 * ms},
		"it left launches queued":  {last: endingAfter(gpulog.Clean, 31*ms), nanoseconds: 30 * ms, untimed: 40},
		"it may have hung":         {last: endingAfter(gpulog.Unclean, 1000*ms), nanoseconds: 3 * ms, untimed: 49},
		"its end's time is absent": {last: ending(gpulog.Clean), nanoseconds: 3 * ms, untimed: 49},
	} {
		got := estimated(t, samples(sampleOf(1, 3*ms, 1)), counted(countOf(1, 50)), c.last)
		testkit.Equal(t, name, got[2], workTotals{Launches: 50, Nanoseconds: c.nanoseconds, Untimed: c.untimed})
	}
}

func TestASampleIsShownWithoutItsOverhead(t *testing.T) {
	b := samples(sampleOf(1, 7*us, 3), sampleOf(1, -us, 5))
	b.Process = newProcess()
	got := testkit.Must(read(record(t, b)))(t)

	testkit.Equal(t, "seconds", []float64{got.Samples[0].Seconds(), got.Samples[1].Seconds()}, []float64{7e-6, 1e-7})
	testkit.Equal(t, "the estimate", totalsOf(got.Work), workTotals{Nanoseconds: 16 * us})
}

func TestEstimatesOfAGraphAreNotTakenForItsNodes(t *testing.T) {
	sample := sampleOf(1, 3*ms, 1)
	sample.Work.Kind = gpulog.Graph
	sample.Work.Graph = 4
	b := &gpulog.Batch{
		Process: newProcess(),
		Samples: []gpulog.Sample{sample},
		Counts:  []gpulog.Count{{Counter: 1, Kind: gpulog.Graph, Graph: 4, Launches: 1}, {Counter: 2, Graph: 4, Launches: 2}},
	}
	const flags = gpulog.Estimated | gpulog.Folded
	testkit.Equal(t, "work", testkit.Must(read(record(t, b)))(t).Work, []gpulog.Work{
		{Kind: gpulog.Graph, Graph: 4, Count: 1, End: 3 * ms, Flags: flags},
		{Graph: 4, Count: 2, Flags: flags},
	})
}

func TestWithNoMemoryEstimatesKeepTheirTotals(t *testing.T) {
	const counters = 5000
	watch := testkit.WatchMemory(t, 100_000)
	b := &gpulog.Batch{}
	for id := uint32(1); id <= counters; id++ {
		b.Samples = append(b.Samples, sampleOf(id, 5*us, 10))
		b.Counts = append(b.Counts, countOf(id, 10))
	}
	b.Process = newProcess()

	var work []gpulog.Work
	testkit.Check(t, gpulog.Read(bytes.NewReader(record(t, b)), gpulog.SinkFunc(func(b *gpulog.Batch) {
		work = append(work, b.Work...)
		testkit.Equal(t, "within the pool", watch.Held() < 100_000, true)
	})))
	testkit.Equal(t, "totals", totalsOf(work), workTotals{Launches: 10 * counters, Nanoseconds: 50 * us * counters})
	testkit.Equal(t, "some was shed", watch.Shed(quota.Processes) > 0, true)
	testkit.Equal(t, "held at the end", watch.Held(), 0)
}

// lightRecording returns what the library saves of a process under light timers that is killed.
func lightRecording(t testing.TB, batches int) []byte {
	random := rand.New(rand.NewPCG(3, 4))
	p := newProcess()
	var kernels []lightKernel
	for _, longest := range []int64{3 * us, 400 * us, 30 * ms} {
		duration := func(int) int64 { return 1 + random.Int64N(longest) }
		kernels = append(kernels, lightKernel{id: p.Intern(fmt.Sprint("k", longest)), duration: duration, random: random})
	}

	var all []*gpulog.Batch
	for range batches {
		b := &gpulog.Batch{Process: p, Status: gpulog.Status{Capture: gpulog.Capturing, Light: 1}}
		for i := range kernels {
			kernels[i].launch(b, 1000>>(3*i))
		}
		b.GraphKernels = []gpulog.GraphKernel{{Graph: 2, Name: 1, Nodes: 5}}
		all = append(all, b)
	}

	last := counted(countOf(3, 2), gpulog.Count{Counter: 1, Name: 1, Launches: 9, Awaited: 1})
	last.Process = p
	last.Exit = gpulog.Unclean
	return record(t, append(all, last)...)
}

func TestARecordingOfLightTimersGivesTheLiveTotals(t *testing.T) {
	saved := lightRecording(t, 50)
	live := countsIn(t, saved)
	testkit.Equal(t, "untimed", live.total("untimed"), 11)

	for _, maxBytes := range []int64{0, 1, 50_000} {
		recording := recordAgain(t, saved, maxBytes)
		testkit.Equal(t, fmt.Sprint("a cap of ", maxBytes), countsIn(t, recording), live)
		testkit.Equal(t, "its sums", countsIn(t, recordAgain(t, recording, 1)), live)
	}

	folded := testkit.Must(read(recordAgain(t, saved, 1)))(t)
	testkit.Equal(t, "the graph's list", folded.GraphKernels, []gpulog.GraphKernel{{Graph: 2, Name: 1, Nodes: 5}})
}

func TestAGraphsListStaysInOneBatch(t *testing.T) {
	const graphs, kernelsEach = 50, 300
	b := &gpulog.Batch{Process: newProcess()}
	for i := range uint32(graphs * kernelsEach) {
		b.GraphKernels = append(b.GraphKernels, gpulog.GraphKernel{Graph: 1 + i%graphs, Name: i / graphs, Nodes: 1})
	}

	var lengths []int
	testkit.Check(t, gpulog.Read(bytes.NewReader(record(t, b)), gpulog.SinkFunc(func(b *gpulog.Batch) {
		byGraph := map[uint32]int{}
		for _, k := range b.GraphKernels {
			byGraph[k.Graph]++
		}
		lengths = slices.AppendSeq(lengths, maps.Values(byGraph))
	})))
	testkit.Equal(t, "the lists' lengths", lengths, slices.Repeat([]int{kernelsEach}, graphs))
}

func TestFoldedSamplesDoNotOverflow(t *testing.T) {
	heavy := gpulog.Sample{Work: gpulog.Work{End: us, Count: 1}, Weight: 1<<31 - 1}
	saved := record(t, &gpulog.Batch{Process: newProcess(), Samples: []gpulog.Sample{heavy, heavy, heavy}})
	testkit.Equal(t, "counts", countsIn(t, recordAgain(t, saved, 1)), countsIn(t, saved))
}

func TestSamplesAndCountsThatMakeNoSenseAreLost(t *testing.T) {
	endless := sampleOf(1, 1<<60, 1000)
	backwards := sampleOf(1, -ms, 1)
	b := samples(sampleOf(1, us, 0), endless, backwards)
	b.Counts = []gpulog.Count{countOf(1, 1<<60), {Counter: 1, Launches: 1, Kind: gpulog.Tuned}}
	b.GraphKernels = []gpulog.GraphKernel{{Nodes: 1}}
	b.Process = newProcess()

	got := testkit.Must(read(record(t, b)))(t)
	testkit.Equal(t, "damaged", got.Lost(gpulog.Damaged), 6)
	testkit.Equal(t, "records", len(got.Work)+len(got.Samples)+len(got.GraphKernels), 0)
}

func TestASampleMovesInTimeAndAnEstimateDoesNot(t *testing.T) {
	b := samples(gpulog.Sample{Work: gpulog.Work{Start: 10, End: 15}})
	b.Work = []gpulog.Work{{End: 5, Flags: gpulog.Estimated | gpulog.Folded}}
	b.Shift(100)
	testkit.Equal(t, "times", []int64{b.Samples[0].Work.Start, b.Samples[0].Work.End, b.Work[0].End}, []int64{110, 115, 5})
}
