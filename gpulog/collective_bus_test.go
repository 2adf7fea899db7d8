package gpulog_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

func TestBusBytesFollowTheFactorsOfNCCLTests(t *testing.T) {
	for _, c := range []struct {
		operation gpulog.Operation
		ranks     uint32
		want      float64
	}{
		{gpulog.AllReduce, 2, 800},
		{gpulog.AllReduce, 8, 1400},
		{gpulog.AllReduce, 1, 0},
		{gpulog.AllReduce, 0, 0},
		{gpulog.AllGather, 8, 700},
		{gpulog.ReduceScatter, 8, 700},
		{gpulog.AllToAll, 4, 600},
		{gpulog.Gather, 4, 600},
		{gpulog.Scatter, 4, 600},
		{gpulog.Broadcast, 8, 800},
		{gpulog.Reduce, 8, 800},
		{gpulog.Send, 8, 800},
		{gpulog.Receive, 8, 800},
	} {
		calls := gpulog.Collective{Operation: c.operation, Ranks: c.ranks, Bytes: 800}
		got := calls.BusBytes()
		if got != c.want {
			t.Errorf("%v of 800 bytes among %d ranks: %v bus bytes, want %v", c.operation, c.ranks, got, c.want)
		}
	}
}
