package verdict_test

import (
	"fmt"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestTheFirstCrashComesFirst(t *testing.T) {
	j := &job{}
	for rank := range 1024 {
		switch rank {
		case 3:
			j.crashes(rank, 1, "illegal_address", "one of guilty_oob, mul")
			j.held(rank, "device", 2.1)
			j.held(rank, "device_peak", 3)
		case 0:
			j.crashes(rank, 2, "device_assert", "index")
		default:
			j.crashes(rank, 5, "killed", fmt.Sprint("kernel", rank))
		}
	}
	j.says(t,
		"Crash: a kernel used an illegal address, in rank 3 at 12:00:01 UTC. Suspects: one of guilty_oob, mul. "+
			"It held 2.10 GiB on the device (peak 3.00 GiB). To name one kernel, run with --blame.",
		"Crash: an assertion failed in a kernel, in rank 0 at 12:00:02 UTC. Suspect: index.",
		"Afterwards: ranks 1-2, 4-1023 ended without exiting, as by a signal, from 12:00:05 UTC.")
}

func TestCrashesThatNoKernelIsBlamedFor(t *testing.T) {
	j := &job{workload: "train.py"}
	j.crashes("", 0, "out_of_memory", "")
	j.held("", "requested", 100)
	j.held("", "device", 70)
	j.says(t, "Crash: the GPU ran out of memory, in train.py at 12:00:00 UTC. "+
		"It asked for 100 GiB, and held 70.0 GiB on the device.")

	j = &job{}
	j.crashes(0, 3, "killed", "")
	j.crashes(1, 1, "killed", "one of a, b")
	j.says(t, "Crash: the process ended without exiting, as by a signal, in ranks 0-1, first in rank 1 at 12:00:01 UTC. "+
		"Not known to have finished: a, b.")
}

func TestAThousandStoriesTakeFewLines(t *testing.T) {
	j := &job{}
	for rank := range 1024 {
		j.crashes(rank, float64(2000-rank), "illegal_address", fmt.Sprint("kernel", rank))
	}
	lines := j.lines(t, false)
	testkit.Contains(t, lines[0], "rank 1023")
	testkit.Equal(t, "the last", lines[3:], []string{"Crash: and 1021 more."})
}

func TestKillsInAHangDoNotBuryIt(t *testing.T) {
	j := hungJob(2, 12)
	j.idles(1, 12, "idle")
	j.crashes(1, 0, "killed", "")
	j.crashes(0, 0.1, "killed", allReduce)

	lines := j.lines(t, false)
	testkit.Contains(t, lines[0], "Hang: rank 0", "rank 1, which has launched nothing")
	testkit.Equal(t, "the rest", lines[1:],
		[]string{"Afterwards: ranks 0-1 ended without exiting, as by a signal, from 12:00:00 UTC."})
}

func TestAKillThatCausedAHangComesBeforeIt(t *testing.T) {
	j := hungJob(2, 600)
	j.idles(1, 0.2, "computing")
	j.crashes(1, 0, "killed", "")
	j.crashes(0, 600, "killed", allReduce)

	lines := j.lines(t, false)
	testkit.Contains(t, lines[0], "Crash: the process ended without exiting, as by a signal, in rank 1 at")
	testkit.Contains(t, lines[1], "Hang: rank 0 has waited 10 min", "for rank 1, which crashed.")
	testkit.Contains(t, lines[2], "Afterwards: rank 0 ended")
}
