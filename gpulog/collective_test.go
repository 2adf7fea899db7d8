package gpulog_test

import (
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestFoldedCollectivesKeepCallsBytesTimeAndTheLastSequence(t *testing.T) {
	const timed, folded = gpulog.CollectiveTimed, gpulog.CollectiveTimed | gpulog.CollectiveFolded
	allReduce := func(flags gpulog.CollectiveFlags, start, end int64, sequence uint64, calls uint32) gpulog.Collective {
		return gpulog.Collective{
			Start: start, End: end, Communicator: 7, Sequence: sequence, Bytes: 100 * uint64(calls), Calls: calls,
			Rank: 1, Ranks: 2, Operation: gpulog.AllReduce, Flags: flags,
		}
	}
	elsewhere := allReduce(0, 90, 90, 1, 1)
	elsewhere.Communicator = 8
	broadcast := allReduce(0, 95, 95, 1, 1)
	broadcast.Operation = gpulog.Broadcast

	content := record(t, &gpulog.Batch{Process: newProcess(), Collectives: []gpulog.Collective{
		allReduce(0, 10, 10, 1, 1),
		allReduce(timed, 20, 25, 1, 1),
		allReduce(0, 30, 30, 4, 3),
		allReduce(folded, 40, 70, 3, 2),
		elsewhere,
		broadcast,
	}})
	want := []gpulog.Collective{allReduce(0, 30, 30, 4, 4), allReduce(folded, 0, 35, 3, 3), elsewhere, broadcast}

	for _, what := range []string{"sums", "sums of sums"} {
		content = recordAgain(t, content, 1)
		testkit.Equal(t, what, testkit.Must(read(content))(t).Collectives, want)
	}
}
