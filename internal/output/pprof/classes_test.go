package pprof_test

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestKernelsHaveTheirFineClass(t *testing.T) {
	p := newProcess("0")
	out := newProfile(t)
	out.Consume(&gpulog.Batch{Process: p, Work: []gpulog.Work{
		kernel(p, "gemm", 0, 10),
		kernel(p, "blur", 0, 20),
		{Kind: gpulog.Copy, Count: 1, Start: someTime, End: someTime + 30},
	}})

	byClass := map[string]int64{}
	for _, sample := range parse(t, out.Encode()).Sample {
		byClass[strings.Join(sample.Label["kernel_class"], " ")] += sample.Value[gpu]
	}
	testkit.Equal(t, "time", byClass, map[string]int64{"matrix_product": 10, "unknown": 20, "": 30})
}
