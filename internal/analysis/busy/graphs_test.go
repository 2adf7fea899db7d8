package busy

import (
	"bytes"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// recordedTime records a batch and reads it back, which adds what a reader derives. It returns the time by class.
func recordedTime(t *testing.T, record func(*gpulog.Recorder)) map[string]int64 {
	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 0)
	record(recorder)
	testkit.Check(t, recorder.Close())

	byClass := map[string]int64{}
	tables := map[*gpulog.Process]*kernelclass.Table{}
	m := newMeter()
	testkit.Check(t, gpulog.Read(&file, gpulog.SinkFunc(func(b *gpulog.Batch) {
		if tables[b.Process] == nil {
			tables[b.Process] = kernelclass.NewTable(b.Process, nil)
		}
		tables[b.Process].Add(b)
		m.Add(b, tables[b.Process])
		for _, gain := range m.Gains() {
			byClass[gain.Class.String()] += gain.Nanoseconds
		}
	})))
	return byClass
}

func TestAGraphWithCollectivesNeverComputes(t *testing.T) {
	p := gpulog.NewProcess(gpulog.Facts{"pid": "1"})
	gemm := p.Intern("gemm")
	nccl := p.Intern("ncclDevKernel_AllReduce")

	list := func(names ...uint32) (all []gpulog.GraphKernel) {
		for _, name := range names {
			all = append(all, gpulog.GraphKernel{Graph: 2, Name: name, Nodes: 1})
		}
		return all
	}
	node := func(name uint32, start int64, flags gpulog.WorkFlags) gpulog.Work {
		return gpulog.Work{Name: name, Graph: 2, Correlation: 9, Count: 1, Start: start, End: start + 10, Flags: flags}
	}
	whole := gpulog.Work{Kind: gpulog.Graph, Graph: 2, Count: 1, Start: 100, End: 200}
	eager := gpulog.Work{Name: nccl, Count: 1, Start: 1, End: 6}

	for name, c := range map[string]struct {
		batch gpulog.Batch
		want  map[string]int64
	}{
		"listed": {
			gpulog.Batch{GraphKernels: list(nccl, gemm), Work: []gpulog.Work{whole}},
			map[string]int64{"unknown": 100},
		},
		"listed with none": {
			gpulog.Batch{GraphKernels: list(gemm), Work: []gpulog.Work{eager, whole}},
			map[string]int64{"communication": 5, "compute": 100},
		},
		"listed with a kernel that has no name": {
			gpulog.Batch{GraphKernels: list(0, gemm), Work: []gpulog.Work{eager, whole}},
			map[string]int64{"communication": 5, "unknown": 100},
		},
		"not listed, and sampled later in the batch": {
			gpulog.Batch{Work: []gpulog.Work{whole, node(gemm, 300, gpulog.SampledNode), node(nccl, 310, gpulog.SampledNode)}},
			map[string]int64{"unknown": 120},
		},
		"neither listed nor sampled": {
			gpulog.Batch{Work: []gpulog.Work{eager, whole}},
			map[string]int64{"communication": 5, "unknown": 100},
		},
		"in a process that never communicates": {
			gpulog.Batch{Work: []gpulog.Work{whole, node(gemm, 300, gpulog.SampledNode)}},
			map[string]int64{"compute": 110},
		},
		"timed node by node": {
			gpulog.Batch{GraphKernels: list(gemm, nccl), Work: []gpulog.Work{node(gemm, 300, 0), node(nccl, 310, 0)}},
			map[string]int64{"communication": 10, "compute": 10},
		},
		"under light timers": {
			gpulog.Batch{
				Status:       gpulog.Status{Time: 1000, Light: 1, Exit: gpulog.Clean},
				GraphKernels: list(gemm, nccl),
				Counts:       []gpulog.Count{{Counter: 1, Kind: gpulog.Graph, Graph: 2, Launches: 2}},
				Samples:      []gpulog.Sample{{Work: whole, Weight: 2, Counter: 1}},
			},
			map[string]int64{"unknown": 200},
		},
	} {
		c.batch.Process = p
		testkit.Equal(t, name, recordedTime(t, func(r *gpulog.Recorder) { r.Consume(&c.batch) }), c.want)
	}
}

func TestSumsKeepTheTimeOfGraphsWithCollectives(t *testing.T) {
	b := &gpulog.Batch{
		Process: gpulog.NewProcess(gpulog.Facts{"pid": "1"}),
		Work:    []gpulog.Work{{Kind: gpulog.Graph, Graph: 2, Count: 1, Start: 100, End: 200}},
	}
	busy := []gpulog.Busy{{Class: uint8(kernelclass.Unknown), Nanoseconds: 100}}
	got := recordedTime(t, func(r *gpulog.Recorder) { r.Sum(b, busy) })
	testkit.Equal(t, "time", got, map[string]int64{"unknown": 100})
}
