package pipeline

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// batchesOf returns those of each rank of a job.
func batchesOf(id string, ranks int, run func(*testkit.Job)) [][]*gpulog.Batch {
	byRank := make([][]*gpulog.Batch, ranks)
	run(testkit.NewJob(id, ranks, gpulog.SinkFunc(func(b *gpulog.Batch) {
		rank := b.Process.Facts.Int("RANK")
		byRank[rank] = append(byRank[rank], b)
	})))
	return byRank
}

func TestEveryKindOfFileGivesTheSameVerdict(t *testing.T) {
	for want, run := range map[string]func(*testkit.Job){
		"RANK COMPUTE WAITING STATE 0 2.00 s 8.00 s -": func(j *testkit.Job) {
			j.Train(10*time.Second, nobody)
			j.End(gpulog.Clean)
		},
		"Straggler: the other ranks wait for rank 1, whose host is late.": func(j *testkit.Job) {
			j.Train(10*time.Second, 1)
			j.End(gpulog.Clean)
		},
		"Hang: ranks 0, 2 have waited 12 s in all_reduce 3 of communicator 3f2a00… for rank 1, which has launched " +
			"nothing for 12 s; its host is idle. Afterwards: ranks 0-2 ended": func(j *testkit.Job) {
			j.Train(time.Second, nobody)
			j.Hang(12*time.Second, 1)
			j.End(gpulog.Unclean)
		},
		"Crash: a kernel used an illegal address, in rank 2 at 12:00:01 UTC. Suspect: guilty. It held 2.00 GiB on the " +
			"device (peak 3.00 GiB). Afterwards: ranks 0-1 ended": func(j *testkit.Job) {
			j.Train(time.Second, nobody)
			j.Fault(2, "guilty")
			j.End(gpulog.Unclean)
		},
	} {
		ranks := batchesOf("42", 3, run)
		all := slices.Concat(ranks...)
		for kind, files := range map[string][]string{
			"one summary":   {summaryOf(t, all...)},
			"one recording": {recordingOf(t, all...)},
			"a file a rank": {summaryOf(t, ranks[0]...), recordingOf(t, ranks[1]...), summaryOf(t, ranks[2]...)},
		} {
			if got := mustMerge(t, files...); !strings.HasPrefix(got, want) {
				t.Errorf("%s: want a start of %q, got:\n%s", kind, want, got)
			}
		}
	}
}

func TestFilesOfDifferentJobsAreNotCompared(t *testing.T) {
	run := func(j *testkit.Job) {
		j.Train(10*time.Second, 1)
		j.End(gpulog.Clean)
	}
	first := batchesOf("41", 2, run)
	second := batchesOf("42", 2, run)

	for _, save := range []func(*testing.T, ...*gpulog.Batch) string{summaryOf, recordingOf} {
		apart := mustMerge(t, save(t, first[0]...), save(t, second[1]...))
		testkit.Equal(t, apart, strings.HasPrefix(apart, "By class"), true)

		testkit.Contains(t, mustMerge(t, save(t, first[0]...), save(t, second[0]...), save(t, second[1]...)),
			"Straggler (train.py, job 42): the other ranks wait for rank 1", "2.00 s against 8.00 s")
	}
	testkit.Contains(t, mustMerge(t, recordingOf(t, slices.Concat(first[0], second[0], second[1])...)),
		"Straggler (train.py, job 42)")
}
