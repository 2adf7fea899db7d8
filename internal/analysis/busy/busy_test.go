package busy

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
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
	m.Add(work, kernelclass.NewTable(gpulog.NewProcess(nil), nil))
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
		var m Meter
		testkit.Equal(t, "at first", gained(&m, earlier), 20)
		testkit.Equal(t, c.name, gained(&m, c.later), c.want)
	}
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
		{Kind: gpulog.Kernel, End: 99, Flags: gpulog.SampledNode},
		{Kind: gpulog.Copy, End: 99, Flags: gpulog.SampledNode},
		{Kind: gpulog.Graph, End: 99, Flags: gpulog.Split},
		{Kind: gpulog.ModeledTrace, End: 99},
	}

	var m Meter
	m.Add(work, kernelclass.NewTable(p, nil))
	testkit.Equal(t, "gains", m.Gains(), []Gain{
		{Device: 0, Class: kernelclass.Compute, Nanoseconds: 16},
		{Device: 0, Class: kernelclass.Communication, Nanoseconds: 4},
		{Device: 0, Class: kernelclass.Copy, Nanoseconds: 8},
		{Device: 7, Class: kernelclass.Compute, Nanoseconds: 2},
	})
}

func TestOnlyRecentIntervalsAreKept(t *testing.T) {
	var work []gpulog.Work
	for i := range int64(2*keptIntervals + 1) {
		work = append(work, kernels(10*i, 10*i+5)...)
	}

	var m Meter
	gained(&m, work)
	testkit.Equal(t, "a recent one again", gained(&m, work[len(work)-keptIntervals:][:1]), 0)
	testkit.Equal(t, "a forgotten one again", gained(&m, work[:1]), 5)
}
