package dump

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func batchOfWork(times ...interval) *gpulog.Batch {
	b := newBatch()
	for _, i := range times {
		b.Work = append(b.Work, gpulog.Work{Start: noon + i.start, End: noon + i.end})
	}
	return b
}

func TestOnlyWorkThatReallyOverlapsLeavesItsRow(t *testing.T) {
	for name, c := range map[string]struct {
		times []interval
		rows  []int
	}{
		"a late record":              {[]interval{{0, 10}, {40, 50}, {20, 30}, {-20, -10}}, []int{0, 0, 0, 0}},
		"jitter":                     {[]interval{{0, 5000}, {4000, 9000}}, []int{0, 0}},
		"an early launch":            {[]interval{{0, 28600}, {19900, 30600}}, []int{0, 0}},
		"no length":                  {[]interval{{0, 10}, {5, 5}}, []int{0, 0}},
		"a long overlap":             {[]interval{{0, 1e6}, {1e6 - maxTrim - 1, 2e6}}, []int{0, 1}},
		"short kernels side by side": {[]interval{{0, 2000}, {500, 2500}}, []int{0, 1}},
		"one within another":         {[]interval{{0, 9000}, {8000, 8500}}, []int{0, 1}},
		"one around another":         {[]interval{{8000, 8500}, {0, 9000}}, []int{0, 1}},
		"one across two":             {[]interval{{0, 9000}, {9000, 18000}, {8000, 10000}}, []int{0, 0, 1}},
	} {
		testkit.Equal(t, name, rowsOfSlices(t, batchOfWork(c.times...)), c.rows)
	}
}

func TestATrimmedSliceKeepsItsTrueTimes(t *testing.T) {
	b := batchOfWork(interval{0, 5000}, interval{9000, 15000}, interval{4000, 9250})
	testkit.Contains(t, write(t, Perfetto, b), `"ts":129600000005.000,"dur":4.000,`)
	events := drawn(t, phaseSlice, b)
	for key, want := range map[string]any{"duration_ns": 5250.0, "trimmed_start_ns": 1000.0, "trimmed_end_ns": 250.0} {
		testkit.Equal(t, key, events[2].Args[key], want)
		testkit.Equal(t, key+" of a whole slice", events[1].Args[key], nil)
	}
}

func TestAStreamFitsOneLaneInAnyOrder(t *testing.T) {
	const count = 10 * slicesInBlock
	var l lane
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(count) {
		start := int64(i) * 1000
		if _, fits := l.place(interval{start, start + 1100}); !fits {
			t.Fatalf("slice %d does not fit", i)
		}
	}
	all := slices.Concat(l.blocks...)
	testkit.Equal(t, "slices", len(all), count)
	for i := range count - 1 {
		testkit.Equal(t, "the end of a slice, and the start of the next", all[i].end, all[i+1].start)
	}
}

func TestLanesForgetOldGapsAndKeepRecentOnes(t *testing.T) {
	p := &perfetto{out: newBuffer(nil), timelines: map[*gpulog.Process]*timeline{}}
	stream := p.timelineOf(newBatch().Process)
	rowOf := func(start int64) int { return p.takeLane(stream, &entry{time: start, duration: 10}) }

	const count = 3 * slicesBetweenForgetting
	first := rowOf(0)
	for i := int64(1); i < count; i++ {
		rowOf(20 * i)
	}
	if held := len(slices.Concat(stream.lanes[track{}][0].blocks...)); held > slicesBetweenForgetting {
		t.Errorf("the lane holds %d slices", held)
	}
	testkit.Equal(t, "the row of a record that is 100,000 late", rowOf(20*(count-100000)+10), first)
	testkit.Equal(t, "the row of one that is far later", rowOf(10), first+1)
}
