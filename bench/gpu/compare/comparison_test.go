package main

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/tally"
)

func TestKnownErrors(t *testing.T) {
	process := gpulog.NewProcess(gpulog.Facts{})
	short := process.Intern("short")
	long := process.Intern("long")
	launch := func(name uint32, nanoseconds int64) gpulog.Work {
		return gpulog.Work{Name: name, Count: 1, End: nanoseconds}
	}

	exact := gpulog.Batch{Process: process, Work: []gpulog.Work{
		launch(long, 90000),
		{Name: long, Count: 1, End: 90000, Graph: 1, Flags: gpulog.SampledNode},
		{Kind: gpulog.Copy, Direction: gpulog.Memset, Count: 1, Bytes: 8, Flags: gpulog.Untimed},
	}}
	for range 10 {
		exact.Work = append(exact.Work, launch(short, 1000))
	}

	const estimated = gpulog.Estimated | gpulog.Folded
	light := gpulog.Batch{
		Process: process,
		Work: []gpulog.Work{
			{Name: long, Count: 1, End: 90000, Flags: estimated},
			{Name: short, Count: 10, End: 15000, Flags: estimated},
		},
		Samples: []gpulog.Sample{
			{Work: launch(long, 90000), Weight: 1},
			{Work: launch(short, 6000), Weight: 1},
			{Work: launch(short, 1000), Weight: 9},
		},
	}

	var out strings.Builder
	c := comparison{light: tally.Tally{}, exact: tally.Tally{}, out: &out}
	c.light.Consume(&light)
	c.exact.Consume(&exact)
	c.print()
	testkit.Contains(t, strings.Join(strings.Fields(out.String()), " "),
		"counts of 11 kernels, 1 copies of 8 bytes and 0 graph launches are equal: MISSED",
		"light {Launches:0 Bytes:0}, exact {Launches:1 Bytes:8}: memset",
		"off by +5.00%; within 3%: MISSED",
		"4.29 points",
		"timed 3 launches: 27.27% of all",
		"10.0% 2 1.00 +50.0% 1.00 +0.0% 1.00 +500.0% short",
		"a kernel under 2 us: 10.0% of the time; a mean of 1.00 us is off by +0.50 us (+50.0%)",
		"a kernel over 20 us: 90.0% of the time; a mean of 90.00 us is off by +0.00 us")
}
