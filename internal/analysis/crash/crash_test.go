package crash_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/hang"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func crashesIn(p *gpulog.Process, batches ...gpulog.Batch) []*crash.Crash {
	var flight hang.Watch
	var watch crash.Watch
	var crashes []*crash.Crash
	for _, b := range batches {
		b.Process = p
		flight.Add(&b, kernelclass.NewTable(p, nil), stacks.NewLines(p))
		watch.Add(&b, &flight)
		if watch.New != nil {
			crashes = append(crashes, watch.New)
		}
	}
	return crashes
}

func TestAFaultHasItsOwnSuspectsAndTheMemoryBeforeIt(t *testing.T) {
	p := gpulog.NewProcess(nil)
	crashes := crashesIn(p,
		gpulog.Batch{
			Memory: []gpulog.Memory{{Time: 5, Bytes: 100}, {Time: 5, Bytes: 7, Device: 1}, {Time: 15, Bytes: 0}},
			Faults: []gpulog.Fault{{Time: 10, Code: 710}},
		},
		gpulog.Batch{
			Unfinished: []gpulog.Unfinished{
				{Stream: 1, Name: p.Intern("elsewhere"), Launches: 1, State: gpulog.StreamBusy},
				{Stream: 2, Name: p.Intern("guilty"), Launches: 1, State: gpulog.StreamFailed},
			},
			Progress: []gpulog.Progress{{Time: 20}},
		},
		gpulog.Batch{Progress: []gpulog.Progress{{Time: 30}}, Status: gpulog.Status{Exit: gpulog.Unclean}},
	)
	testkit.Equal(t, "crashes, with the abort after it", len(crashes), 1)
	testkit.Equal(t, "cause", crashes[0].Cause, crash.DeviceAssert)
	testkit.Equal(t, "suspects", hang.Describe(crashes[0].Streams), "guilty")
	testkit.Equal(t, "bytes", crashes[0].Memory[0].Bytes, 100)
}

func TestEndings(t *testing.T) {
	failedAllocation := []gpulog.Fault{{Code: gpulog.OutOfMemory, Launches: 1000}}
	for name, c := range map[string]struct {
		faults []gpulog.Fault
		last   gpulog.Progress
		exit   gpulog.Exit
		want   crash.Cause
	}{
		"an error of the program's own": {nil, gpulog.Progress{Time: 1, Exited: 1, ExitCode: 1}, gpulog.Clean, ""},
		"_exit":                         {nil, gpulog.Progress{Time: 1, Exited: 1}, gpulog.Unclean, ""},
		"a kill":                        {nil, gpulog.Progress{Time: 1, Launches: 1}, gpulog.Unclean, crash.Killed},
		"a worker that never launched":  {nil, gpulog.Progress{Time: 1}, gpulog.Unclean, ""},
		"the exporter ends first":       {nil, gpulog.Progress{Time: 1}, gpulog.Detached, ""},
		"a log with no progress":        {nil, gpulog.Progress{}, gpulog.Unclean, ""},
		"an abort for want of memory": {
			failedAllocation, gpulog.Progress{Time: 1, Launches: 1001}, gpulog.Unclean, crash.OutOfMemory,
		},
		"a kill long after that": {failedAllocation, gpulog.Progress{Time: 1, Launches: 5000}, gpulog.Unclean, crash.Killed},
	} {
		last := gpulog.Batch{Faults: c.faults, Progress: []gpulog.Progress{c.last}, Status: gpulog.Status{Exit: c.exit}}
		var got crash.Cause
		for _, found := range crashesIn(gpulog.NewProcess(nil), last) {
			got = found.Cause
		}
		testkit.Equal(t, name, got, c.want)
	}
}

func TestEachCauseHasASentence(t *testing.T) {
	for _, cause := range crash.Causes {
		testkit.Equal(t, string(cause), cause.Sentence() != string(cause), true)
	}
}
