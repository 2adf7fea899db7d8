package dump

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestLinesAndIdleTime(t *testing.T) {
	for name, format := range formats {
		b := newBatch()
		loader := testkit.Stack(b.Process, "train.py:15 <module>; +torch/utils/data/dataloader.py:732 Iter.__next__")
		item := testkit.Stack(b.Process, "a \"b\"\x1b.py:19 <module>")
		b.Work = []gpulog.Work{
			{Name: b.Process.Intern("gemm"), Start: noon, End: noon + 1e3, Count: 1, Stack: item},
			{Kind: gpulog.Copy, Direction: gpulog.DeviceToHost, Start: noon + 2e3, End: noon + 3e3, Count: 1, Pageable: 1},
		}
		b.Work[1].Stack = 99 // not known
		b.Idle = []gpulog.Idle{
			{Time: noon + second, Nanoseconds: 7e8, Stack: loader},
			{Time: noon + second, Nanoseconds: 1e7, Stack: item, Calls: 161, Reason: gpulog.Synchronising},
			{Nanoseconds: 5e9, Reason: gpulog.Launching},
		}
		b.Elapsed = []gpulog.Elapsed{{End: noon + second, LastLaunch: noon, Nanoseconds: second}, {Nanoseconds: 9e9}}
		b.Progress = []gpulog.Progress{{Time: noon + second, Stack: loader}}
		b.Exit = gpulog.Clean
		testkit.Golden(t, "testdata/idle."+name, write(t, format, b))
	}
}
