//go:build gpu

package gpu

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// The budget is the default one of a container that Docker starts with no --shm-size.
func TestEightRanksFitASmallBudget(t *testing.T) {
	t.Parallel()
	const ranks = 8
	const steps = 20
	r := underRun(t, []string{"GPULOG_BUDGET=32"}, []string{"python3", script("ranks.py"), "launch"})

	var folderBytes int
	scan(t, r.Stdout, &folderBytes)
	names := count(r.Names)
	nameBytes := 0
	for name := range names {
		nameBytes += len(name)
	}
	t.Logf("%d records, %d names of %d bytes, %d KiB of logs", len(r.Work), len(names), nameBytes, folderBytes>>10)

	testkit.Equal(t, "within the budget", folderBytes <= 32*mib, true)
	testkit.Equal(t, "messages", strings.Count(r.Stderr, "gpulog:"), 0)
	testkit.Equal(t, "processes", len(r.Processes), ranks+1)
	testkit.Equal(t, "lines", r.Logged(), ranks*steps)
	testkit.Equal(t, "their kernels", len(r.Kernels("report")), ranks*steps)
	testkit.Equal(t, "kernels with no name", len(r.Kernels(gpulog.Other)), 0)
	testkit.Equal(t, "lost records", r.Lost(), 0)
}

// Each all-reduce needs both ranks' kernels to run, so a stream that the timers held up would stall both.
func TestTwoNCCLRanksOfWhichOneIsStoppedNowAndThen(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		const rounds = 40
		e := serveRecording(t)
		meetingPlace := filepath.Join(t.TempDir(), "store")
		var ranks [2]*testkit.Process
		for rank := range ranks {
			env := injected(t, e.Dir, "GPULOG_MODE="+mode, "RANK="+strconv.Itoa(rank))
			ranks[rank] = testkit.Start(t, testkit.Command(env, "python3", script("collectives.py"), meetingPlace))
		}

		for round := 0; round < rounds; round += 5 {
			ranks[1].Await(t, fmt.Sprintf("round %d.", round))
			_ = ranks[1].Process.Signal(syscall.SIGSTOP) // it may have ended by now
			time.Sleep(200 * time.Millisecond)
			_ = ranks[1].Process.Signal(syscall.SIGCONT)
		}
		for _, rank := range ranks {
			rank.Await(t, "all were right")
			testkit.Equal(t, "exit code", rank.Stop(0), 0)
			testkit.Equal(t, "messages", strings.Count(rank.Out.String(), "gpulog:"), 0)
		}

		r := e.records(t)
		testkit.Equal(t, "eager all-reduces", launchesOf(r, "ncclDevKernel"), len(ranks)*(1+rounds))
		testkit.Equal(t, "graph launches", graphLaunches(r), len(ranks)*rounds)
		testkit.Equal(t, "launches were sampled", len(r.Samples) > 0, mode == "light")
		testkit.Equal(t, "losses", r.Lost(), 0)
	})
}

func TestChildrenThatEndAbruptlyLoseNoCount(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, mode string) {
		r := e2e.Run(t, nil, "--timers", mode, "--", "python3", script("endings.py"))
		testkit.Equal(t, "the children's exit codes", r.Stdout, "0 -15 -9\n")
		testkit.Equal(t, "launches before _exit", launchesOf(r.Records, "sin_kernel"), 1000)
		testkit.Equal(t, "launches before SIGTERM", launchesOf(r.Records, "cos_kernel"), 1000)
		testkit.Equal(t, "launches before SIGKILL", launchesOf(r.Records, "tanh_kernel"), 1000)
	})
}

func TestTheSmallestRingTakesLaunchesAtFullSpeed(t *testing.T) {
	r := underRun(t, []string{"GPULOG_HOST_RING=256K"}, []string{built("timers"), "launch", "1000000"})
	testkit.Equal(t, "launches", len(r.Work), 1000000)
	testkit.Equal(t, "lost records", r.Lost(), 0)
}
