package dump

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const second = int64(time.Second)

// stalledIn returns a batch for each of some times, at which a process had stood in one kernel since noon.
func stalledIn(p *gpulog.Process, kernel string, seconds ...int64) []*gpulog.Batch {
	var batches []*gpulog.Batch
	for _, s := range seconds {
		now := noon + s*second
		batches = append(batches, &gpulog.Batch{
			Process:  p,
			Status:   gpulog.Status{Time: now},
			Progress: []gpulog.Progress{{Time: now, LastLaunch: noon, Oldest: noon, Launches: 9, Waiting: 1}},
			Unfinished: []gpulog.Unfinished{
				{Time: now, Since: noon, Stream: 1, Name: p.Intern(kernel), Launches: 1, State: gpulog.StreamBusy},
			},
		})
	}
	return batches
}

// incidentBatches have collectives, then a stall in one that the process gets out of, and then a crash.
func incidentBatches() []*gpulog.Batch {
	first := newBatch()
	p := first.Process
	called := gpulog.Collective{
		Start: noon - 9e6, End: noon - 9e6, Communicator: 0xabc, Sequence: 7, Bytes: 1e6, Calls: 1,
		Rank: 3, Ranks: 4, Operation: gpulog.AllReduce,
	}
	timed := called
	timed.Flags = gpulog.CollectiveTimed
	timed.End += 1e6
	sum := gpulog.Collective{End: 5e6, Bytes: 50, Calls: 5, Ranks: 4, Operation: gpulog.Send}
	sum.Flags = gpulog.CollectiveTimed | gpulog.CollectiveFolded
	first.Collectives = []gpulog.Collective{called, timed, sum}
	first.Memory = []gpulog.Memory{{Time: noon, Bytes: 10, Peak: 20}, {Time: noon, Device: 1, Bytes: 1, Peak: 2}}

	resumed := &gpulog.Batch{Process: p, Progress: []gpulog.Progress{{Time: noon + 13*second}}}
	end := noon + 20*second
	failed := gpulog.Unfinished{Time: end, Since: end - 5, Stream: 1, Launches: 1, State: gpulog.StreamFailed}
	crashed := &gpulog.Batch{
		Process:    p,
		Status:     gpulog.Status{Time: end, Exit: gpulog.Clean},
		Faults:     []gpulog.Fault{{Time: end, Code: 700, Launches: 12}},
		Unfinished: []gpulog.Unfinished{failed, failed},
		Progress:   []gpulog.Progress{{Time: end, Launches: 12, Exited: 1, ExitCode: 1}},
	}
	crashed.Unfinished[0].Name = p.Intern("gather")
	crashed.Unfinished[1].Name = p.Intern("bad\x1b\"store")
	stalled := stalledIn(p, "ncclAllReduce", 1, 10, 12)
	return slices.Concat([]*gpulog.Batch{first}, stalled, []*gpulog.Batch{resumed, crashed})
}

func TestCollectivesStallsAndCrashes(t *testing.T) {
	for name, format := range formats {
		testkit.Golden(t, "testdata/incidents."+name, write(t, format, incidentBatches()...))
	}
}

func TestAStallThatNeverEndsIsAFewLinesAndOneSlice(t *testing.T) {
	for exit, outcome := range map[gpulog.Exit]string{gpulog.Unclean: "process_ended", gpulog.Detached: "unfinished"} {
		var seconds []int64
		for s := range int64(600) {
			seconds = append(seconds, s+1)
		}
		batches := stalledIn(newBatch().Process, "spin", seconds...)
		batches[len(batches)-1].Exit = exit

		asText := write(t, Text, batches...)
		testkit.Contains(t, asText, "STALL solver[3]: No work has finished for 10s", "10m0s", "outcome="+outcome)
		if lines := strings.Count(asText, "\n"); lines > 7 {
			t.Errorf("%d lines:\n%s", lines, asText)
		}
		testkit.Equal(t, "progress in JSON", strings.Count(write(t, JSON, batches...), `"kind":"progress"`), 600)
		testkit.Equal(t, "slices", len(drawn(t, phaseSlice, batches...)), 1)
	}
}
