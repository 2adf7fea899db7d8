package pipeline

import (
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// withStacks has the work of a job come from line 30, the hosts that wait for it at 31, and the others in their loader.
func withStacks(j *testkit.Job) {
	const loader = "ddp.py:25 <module>; +torch/utils/data/dataloader.py:732 _BaseDataLoaderIter.__next__"

	next := j.Sink
	j.Sink = gpulog.SinkFunc(func(b *gpulog.Batch) {
		host := testkit.Stack(b.Process, loader)
		for i := range b.Unfinished {
			b.Unfinished[i].Stack = testkit.Stack(b.Process, "ddp.py:30 <module>; backward")
			host = testkit.Stack(b.Process, "ddp.py:31 <module>")
		}
		for i := range b.Progress {
			b.Progress[i].Stack = host
		}
		next.Consume(b)
	})
}

func TestTheLogAndFilesGiveTheSameLines(t *testing.T) {
	for want, incident := range map[string]func(*testkit.Job){
		" s; its host is idle, at ddp.py:25, in DataLoader. " +
			"The work that waits in rank 0 was launched at ddp.py:30, in backward.": func(j *testkit.Job) {
			j.Hang(12*time.Second, 1)
		},
		"Suspect: guilty, launched at ddp.py:30, in backward.": func(j *testkit.Job) { j.Fault(1, "guilty") },
	} {
		run := func(j *testkit.Job) {
			withStacks(j)
			j.Train(time.Second, nobody)
			incident(j)
			j.End(gpulog.Unclean)
		}
		testkit.Contains(t, strings.Join(logOf(t, 2, run), "\n"), want, `line="ddp.py:30, in backward"`)

		ranks := batchesOf("42", 2, run)
		testkit.Contains(t, mustMerge(t, summaryOf(t, ranks[0]...), recordingOf(t, ranks[1]...)), want)
	}
}

func TestAStallIsLoggedWithItsWorksLineAndItsHosts(t *testing.T) {
	lines := logOf(t, 1, func(j *testkit.Job) {
		withStacks(j)
		j.Train(time.Second, nobody)
		j.Hang(12*time.Second, nobody)
		j.Train(time.Second, nobody)
		j.End(gpulog.Clean)
	})
	const work = "in ncclDevKernel_AllReduce_Sum, launched at ddp.py:30, in backward"
	testkit.Contains(t, lines[0], work+". That may wait for other ranks. The host is at ddp.py:31.")
	testkit.Contains(t, lines[1], work+", and then went on.")
}
