package verdict_test

import (
	"fmt"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// hungJob has all ranks but the last in their 24th all-reduce.
func hungJob(size int, seconds float64) *job {
	j := &job{}
	for rank := range size - 1 {
		j.waits(rank, seconds, allReduce)
		j.called(rank, world, size, "all_reduce", 26) // a host runs ahead
	}
	return j
}

func TestTheRankThatNeverArrived(t *testing.T) {
	for _, size := range sizes {
		j := hungJob(size, 12)
		j.idles(size-1, 12, "idle")
		j.called(size-1, world, size, "all_reduce", 23)

		waiting := fmt.Sprintf("ranks 0-%d have", size-2)
		if size == 2 {
			waiting = "rank 0 has"
		}
		j.says(t, fmt.Sprintf("Hang: %s waited 12 s in all_reduce 24 of communicator 3f2a00… for rank %d, "+
			"which has launched nothing for 12 s; its host is idle.", waiting, size-1))
	}
}

func TestWhereTheAbsentRankIs(t *testing.T) {
	for want, write := range map[string]func(*job){
		"has been in spin for 13 s.":                          func(j *job) { j.spins(1, 13) },
		"was launching other work when last seen.":            func(j *job) { j.idles(1, 0.1, "computing") },
		"has launched nothing for 11 s; its host is writing.": func(j *job) { j.idles(1, 11, "writing") },
		"has ended, or is not followed.":                      func(j *job) { j.busy(1, "compute", 1) },
	} {
		j := hungJob(2, 12)
		j.put("communicator_ranks", 1, fmt.Sprintf("communicator=%q", world), 2)
		j.put("collective_sequence", 1, fmt.Sprintf(`communicator=%q,operation="all_reduce"`, world), 26)
		write(j)
		j.says(t, "Hang: rank 0 has waited 12 s in "+allReduce+" for rank 1, which "+want)
	}
}

func TestAHangAmongGroupsNamesOneRank(t *testing.T) {
	const tensor, data, absent = 4, 256, 5
	j := &job{}
	for rank := range tensor * data {
		gathers := 100.0
		reduces := 10.0
		switch {
		case rank == absent:
			j.idles(rank, 15, "idle")
			gathers = 97
			reduces = 9
		case rank/tensor == absent/tensor:
			j.waits(rank, 15, "ncclDevKernel_AllGather_RING")
		default:
			j.waits(rank, 14, allReduce)
		}
		j.called(rank, fmt.Sprint("t", rank/tensor), tensor, "all_gather", gathers)
		j.called(rank, fmt.Sprint("d", rank%tensor), data, "all_reduce", reduces)
	}
	j.idles(2000, 99, "idle") // it has no part in these
	j.called(2000, "other", 1, "all_reduce", 1)

	j.says(t, "Hang: ranks 4, 6-7 have waited 15 s in all_gather 98 of communicator t1 for rank 5, which has "+
		"launched nothing for 15 s; its host is idle. 1020 more ranks wait in other collectives.")
}

func TestAllRanksAreInCollectives(t *testing.T) {
	j := hungJob(8, 20)
	j.waits(7, 20, "ncclDevKernel_Broadcast_RING")
	j.called(7, world, 8, "all_reduce", 25)
	j.says(t, "Hang: ranks 0-7 have waited 20 s in collectives. No rank that is seen here is missing. "+
		"Rank 7 has called up to all_reduce 25 of communicator 3f2a00…, and ranks 0-6 up to 26.")

	j = hungJob(8, 20)
	j.waits(7, 20, allReduce)
	j.called(7, world, 8, "all_reduce", 26)
	j.says(t, "Hang: ranks 0-7 have waited 20 s in "+allReduce+". No rank that is seen here is missing.")

	j = &job{}
	j.waits(0, 20, "a")
	j.waits(1, 20, "b")
	j.waits(2, 20, "a")
	testkit.Contains(t, j.lines(t, false)[0], "Rank 1 is in b, and ranks 0, 2 in a.")
}

func TestTheAbsentRankHasNoFile(t *testing.T) {
	hungJob(8, 20).says(t, "Hang: ranks 0-6 have waited 20 s in "+allReduce+". Nothing is seen here of rank 7.")
}

func TestOnlyALiveViewShowsYoungStalls(t *testing.T) {
	j := hungJob(2, 3)
	j.idles(1, 3, "idle")
	j.workload = "solo"
	j.spins("", 2)
	j.says(t)

	lines := j.lines(t, true)
	testkit.Contains(t, lines[0], "Stall (solo): solo has finished no work for 2 s, in spin. A thread waits for it.")
	testkit.Contains(t, lines[1], "Waiting (", "rank 0 has waited 3 s", "for rank 1")
}

func TestAStallThatEnded(t *testing.T) {
	j := &job{}
	for rank := range 1024 {
		j.put("workload_longest_stall_seconds", rank, `kind="compute",suspects="spin"`, 12+float64(rank%3))
	}
	j.says(t, "Earlier stall: ranks 0-1023 spent up to 14 s in spin, and then went on.")
}

func TestRanksThatWaitAtDifferentLines(t *testing.T) {
	j := &job{}
	for rank, line := range []string{"a.py:1", "a.py:2", "a.py:1"} {
		j.put("workload_stall_seconds", rank, fmt.Sprintf(`held_up="ranks",suspects="nccl",line=%q`, line), 12)
	}
	j.says(t, "Hang: ranks 0-2 have waited 12 s in nccl. No rank that is seen here is missing. "+
		"The work that waits in rank 1 was launched at a.py:2; that in ranks 0, 2, at a.py:1.")
}

func TestStalledRanksWhoseHostsDiffer(t *testing.T) {
	j := &job{}
	for rank, line := range []string{"after a.py:1", "a.py:2", "after a.py:1"} {
		j.spins(rank, 12)
		j.put("workload_host_state", rank, fmt.Sprintf(`state="waiting",line=%q`, line), 1)
	}
	j.says(t, "Stall: ranks 0-2 have finished no work for 12 s, in spin. A thread waits for it. "+
		"The hosts of ranks 0, 2 are after a.py:1.")
}
