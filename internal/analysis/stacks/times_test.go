package stacks_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
)

// times has the nanoseconds of gains, by the rest of them.
type times map[stacks.Gain]int64

func expectGains(t *testing.T, m *stacks.Meter, b gpulog.Batch, want times) {
	t.Helper()
	m.Add(&b)
	got := times{}
	for _, gain := range m.Gains() {
		nanoseconds := gain.Nanoseconds
		gain.Nanoseconds = 0
		got[gain] = nanoseconds
	}
	if !maps.Equal(got, want) || len(got) != len(m.Gains()) {
		t.Errorf("got %v, want %v", m.Gains(), want)
	}
}

func TestEachLaunchCountsOnceAtItsStack(t *testing.T) {
	var m stacks.Meter
	defer m.Close()

	const estimated = gpulog.Estimated | gpulog.Folded
	expectGains(t, &m, gpulog.Batch{
		Work: []gpulog.Work{
			{Name: 1, Stack: 1, End: 10},
			{Name: 1, Stack: 1, End: 20},
			{Name: 1, Stack: 1, End: 300, Count: 7, Flags: gpulog.Folded},
			{Name: 1, End: 5},
			{Name: 2, Stack: 1, Flags: gpulog.Untimed},
			{Name: 3, End: 999, Flags: estimated},
			{Name: 4, End: 999, Kind: gpulog.Modeled},
			{Kind: gpulog.Copy, Direction: gpulog.HostToDevice, Stack: 1, End: 40},
			{Kind: gpulog.Copy, Direction: gpulog.HostToHost, Stack: 1, End: 999},
			{Name: 1, Stack: 1, Graph: 9, End: 50},
			{Kind: gpulog.Graph, Graph: 9, End: 999, Flags: gpulog.Derived | gpulog.Split},
		},
		Samples: []gpulog.Sample{
			{Work: gpulog.Work{Name: 3, Stack: 2, End: 10}, Weight: 6},
			{Work: gpulog.Work{Name: 3, Stack: 2, End: 100, Flags: gpulog.Folded}, Weight: 50},
		},
	}, times{
		{Name: 1, Stack: 1}:           330,
		{Name: 1}:                     5,
		{Name: 1, Stack: 1, Graph: 9}: 50,
		{Name: 3, Stack: 2}:           160,
		{Kind: gpulog.Copy, Direction: gpulog.HostToDevice, Stack: 1}: 40,
	})
	expectGains(t, &m, gpulog.Batch{}, times{})
}

func TestAGraphIsSplitByItsOwnNodesOnceItHasAny(t *testing.T) {
	var m stacks.Meter
	defer m.Close()

	const replay = 7
	launch := func(graph uint32) gpulog.Work {
		return gpulog.Work{Kind: gpulog.Graph, Graph: graph, Stack: replay, End: 1000, Count: 1}
	}
	node := func(name, stack uint32, nanoseconds int64) gpulog.Work {
		return gpulog.Work{Name: name, Stack: stack, Graph: 1, End: nanoseconds, Count: 1, Flags: gpulog.SampledNode}
	}

	expectGains(t, &m, gpulog.Batch{
		GraphKernels: []gpulog.GraphKernel{{Graph: 1, Name: 1, Nodes: 2}, {Graph: 1, Name: 2, Nodes: 1}},
		Work:         []gpulog.Work{launch(1), node(1, 3, 10)},
	}, times{{Kind: gpulog.Graph, Graph: 1, Stack: replay}: 1000})

	expectGains(t, &m, gpulog.Batch{
		Work:    []gpulog.Work{launch(2), node(1, 4, 30), node(2, 0, 60)},
		Samples: []gpulog.Sample{{Work: launch(1), Weight: 2}},
	}, times{
		{Name: 1, Stack: 3, Graph: 1}:                 200,
		{Name: 1, Stack: 4, Graph: 1}:                 600,
		{Name: 2, Stack: replay, Graph: 1}:            1200,
		{Kind: gpulog.Graph, Graph: 2, Stack: replay}: 1000,
	})
}

func TestManyStacksAndKernelsStayApart(t *testing.T) {
	var m stacks.Meter
	defer m.Close()

	random := rand.New(rand.NewPCG(1, 2))
	for range 3 {
		var b gpulog.Batch
		want := times{}
		for range 50000 {
			w := gpulog.Work{Name: random.Uint32N(150), Stack: random.Uint32N(150), End: 1 + random.Int64N(1000)}
			b.Work = append(b.Work, w)
			want[stacks.Gain{Name: w.Name, Stack: w.Stack}] += w.End
		}
		expectGains(t, &m, b, want)
	}
}
