package pipeline

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const nobody = -1

// logOf returns the lines that a job gives.
func logOf(t *testing.T, ranks int, run func(*testkit.Job)) (lines []string) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		in := newIncidents(slog.New(slog.NewTextHandler(&out, nil)))
		run(testkit.NewJob("42", ranks, analyse(exporter.Options{}, in.output())))
		in.log.flush(t.Context())

		for line := range strings.Lines(out.String()) {
			_, withoutTime, _ := strings.Cut(strings.TrimSpace(line), " ")
			lines = append(lines, withoutTime)
		}
		testkit.Equal(t, "jobs and processes left", len(in.jobs)+len(in.jobOf), 0)
	})
	return lines
}

func TestAHealthyJobLogsNothing(t *testing.T) {
	testkit.Equal(t, "lines", logOf(t, 8, func(j *testkit.Job) {
		j.Train(time.Minute, nobody)
		j.Hang(8*time.Second, 0) // a checkpoint
		j.Train(time.Minute, nobody)
		j.End(gpulog.Clean)
	}), nil)
}

func TestEachHangIsLoggedOnce(t *testing.T) {
	lines := logOf(t, 2, func(j *testkit.Job) {
		j.Train(time.Second, nobody)
		j.Hang(time.Minute, 1)
		j.Train(time.Second, nobody)
		j.Hang(12*time.Second, 0)
		j.End(gpulog.Detached)
	})

	const details = " workload=train.py job=42 rank=0 pid=1000 device=GPU-0 since=2026-01-01T12:00:01.000Z " +
		"suspects=ncclDevKernel_AllReduce_Sum"
	testkit.Equal(t, "the first", lines[:3], []string{
		`level=WARN msg="Stall: rank 0 has finished no work for 10 s, in ncclDevKernel_AllReduce_Sum. ` +
			`That may wait for other ranks."` + details,
		`level=WARN msg="Hang: rank 0 has waited 10 s in all_reduce 3 of communicator 3f2a00… for rank 1, ` +
			`which has launched nothing for 10 s; its host is idle." workload=train.py job=42 rank=1`,
		`level=INFO msg="Earlier stall: rank 0 spent 60 s in ncclDevKernel_AllReduce_Sum, and then went on."` + details,
	})
	testkit.Equal(t, "lines", len(lines), 5)
	testkit.Contains(t, lines[4], "Hang: rank 1 has waited", "for rank 0")
}

func TestAThousandRanksShareTheirLines(t *testing.T) {
	lines := logOf(t, 1024, func(j *testkit.Job) {
		j.Train(time.Second, nobody)
		j.Hang(12*time.Second, 700)
		j.End(gpulog.Unclean)
	})
	testkit.Equal(t, "lines", len(lines), 3)
	testkit.Contains(t, lines[0], "Stall: ranks 0-699, 701-1023 have", "processes=1023")
	testkit.Contains(t, lines[1], "Hang: ranks 0-699, 701-1023 have", "for rank 700")
	testkit.Contains(t, lines[2], "level=WARN", "as by a signal, in ranks 0-1023")
}

func TestAThousandDifferentCrashesAreCounted(t *testing.T) {
	lines := logOf(t, 1024, func(j *testkit.Job) {
		for rank := range j.Ranks {
			j.Fault(rank, "guilty", fmt.Sprint("kernel", rank))
		}
		j.End(gpulog.Unclean)
	})
	testkit.Equal(t, "lines", len(lines), linesInBurst+1)
	testkit.Equal(t, "the first", lines[0], `level=ERROR msg="Crash: a kernel used an illegal address, in rank 0 at `+
		`12:00:00 UTC. Suspects: one of guilty, kernel0. It held 2.00 GiB on the device (peak 3.00 GiB). To name one `+
		`kernel, run with --blame." workload=train.py job=42 rank=0 pid=1000 device=GPU-0 cause=illegal_address`)
	testkit.Contains(t, lines[linesInBurst], "left_out=1016")
}

func TestAStragglerIsLoggedOnceItHasHeld(t *testing.T) {
	lines := logOf(t, 8, func(j *testkit.Job) {
		j.Train(stragglerPeriod, 2) // too briefly
		j.Train(time.Minute, nobody)
		j.Train(2*stragglerPause, 5)
		j.Train(time.Minute, 6)
		j.Train(time.Minute, 7) // too soon after that
		j.End(gpulog.Clean)
	})
	testkit.Equal(t, "lines", len(lines), 2)
	testkit.Contains(t, lines[0], "Straggler: the other ranks wait for rank 5, whose host is late. In the last 15 s")
	testkit.Contains(t, lines[1], "rank=6")
}

func TestAStragglerIsLoggedAfterNCCLHasStoppedTimingAll(t *testing.T) {
	lines := logOf(t, 2, func(j *testkit.Job) {
		stage := j.Sink
		j.Sink = gpulog.SinkFunc(func(b *gpulog.Batch) {
			b.Collectives[0].Flags = gpulog.CollectiveAllTimed
			stage.Consume(b)
		})
		j.Train(time.Second, nobody)

		j.Sink = stage
		j.Train(time.Minute, 1)
		j.End(gpulog.Clean)
	})
	testkit.Contains(t, strings.Join(lines, "\n"), "Straggler: the other ranks wait for rank 1")
}

func TestAStallThatAFaultEndsDidNotGoOn(t *testing.T) {
	lines := logOf(t, 1, func(j *testkit.Job) {
		j.Train(time.Second, nobody)
		j.Hang(12*time.Second, nobody)
		j.Fault(0, "guilty")
		j.End(gpulog.Unclean)
	})
	testkit.Equal(t, "lines", len(lines), 2)
	testkit.Contains(t, lines[0], "Stall: ")
	testkit.Contains(t, lines[1], "Crash: ")
}

func TestALogThatBlocksHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reader, writer := io.Pipe()
		in := newIncidents(slog.New(slog.NewTextHandler(writer, nil)))
		j := testkit.NewJob("", 2, analyse(exporter.Options{}, in.output()))
		for range 2 * maxWaitingLines {
			j.Train(time.Second, nobody)
			j.Hang(11*time.Second, 1)
			time.Sleep(gatherTime)
		}
		j.End(gpulog.Clean)

		ctx, cancel := context.WithTimeout(t.Context(), FlushTime)
		defer cancel()
		in.log.flush(ctx)
		testkit.Equal(t, "lines that wait", len(in.log.waiting), maxWaitingLines)
		testkit.Check(t, reader.Close())
	})
}

func TestACrashIsWorthALastScrape(t *testing.T) {
	p := New(Options{}, slog.New(slog.DiscardHandler))
	j := testkit.NewJob("", 1, p)
	j.Hang(time.Second, 0)
	testkit.Equal(t, "no news in progress alone", p.LastFed().IsZero(), true)

	j.Fault(0, "guilty")
	testkit.Equal(t, "no news in a crash", p.LastFed().IsZero(), false)
	j.End(gpulog.Clean)
	testkit.Check(t, p.Close(FlushTime))
}
