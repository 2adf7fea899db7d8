package commands

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// saveRank runs an exporter over the log of a rank that launched n kernels and logged n errors. It returns what `run`
// printed, and the paths of its summary and its recording.
func saveRank(t *testing.T, rank string, n int, flags ...string) (printed, summary, recording string) {
	dir := testkit.MemoryDir(t)
	produce(t, dir, gpulog.Facts{"RANK": rank}, n, time.Millisecond)

	summary = filepath.Join(t.TempDir(), "summary.txt")
	recording = filepath.Join(t.TempDir(), "recording.gpulog")
	args := append(runArgs("--no-device", "--dir", dir, "--summary", summary, "--record", recording), flags...)
	printed = testkit.Output(t, e2e.Command(t, nil, append(args, "--", "true")...))
	return printed, summary, recording
}

func TestSummariesOfRanksFromEndToEnd(t *testing.T) {
	t.Parallel()
	printed, summary0, recording0 := saveRank(t, "0", 10)
	_, summary1, _ := saveRank(t, "1", 20)

	testkit.Contains(t, printed, output(t, "dump", "--format=summary", summary0))

	merged := output(t, "dump", "--format=summary", summary0, recording0, summary1)
	testkit.Contains(t, strings.Join(strings.Fields(merged), " "),
		"30 error ranks 0-1", "1.06 ms 30 10.0 ms", "60 records read; dropped: none", "Not counted again")

	head, _, _ := strings.Cut(testkit.ReadFile(t, summary1), "# HELP gpu_kernel_seconds_total")
	cut := testkit.File(t, "cut.txt", head)
	fails(t, 1, "File that is cut or damaged: "+cut, "dump", "--format=summary", summary0, cut)
	fails(t, 1, "File that is cut or damaged: "+cut, "dump", "--format=summary", "--compare", cut, summary0)
}

func TestEverySummaryOfACappedRunSaysSo(t *testing.T) {
	t.Parallel()
	printed, summary, recording := saveRank(t, "0", 5000, "--record.max-size=4KiB", "--lines.per-second=0")
	for _, table := range []string{printed, output(t, "dump", "--format=summary", summary)} {
		testkit.Contains(t, table, "10000 records read; incomplete:", "reached its cap", "on purpose (budget): 5000")
	}
	testkit.Contains(t, output(t, "dump", "--format=summary", recording), "incomplete:", "read only as sums", "1.06 ms")
	testkit.Contains(t, output(t, "dump", "--format=summary", recording, summary), "10000 records", "Not counted again")
}

// Two runs with the very same totals are still two.
func TestAnotherRunsRecordingIsAdded(t *testing.T) {
	t.Parallel()
	_, summary, _ := saveRank(t, "0", 10)
	_, _, recording := saveRank(t, "0", 10)
	testkit.Contains(t, output(t, "dump", "--format=summary", summary, recording), "40 records read", "Added up: rank 0")
}

// These are real recordings of two NCCL ranks, from before graphs' kernels were listed and launches were followed.
func TestOldRecordingsOfRanksBlameNobodyWrongly(t *testing.T) {
	t.Parallel()
	late := output(t, "dump", "--format=summary", "testdata/nccl-in-graph.gpulog.gz")
	testkit.Contains(t, late, "Straggler: the other ranks wait for rank 1, whose host is late.")

	// Rank 0 lacks its last all-reduces, and so seems to have waited less.
	hung := output(t, "dump", "--format=summary", "testdata/nccl-ddp-hang.gpulog.gz")
	testkit.Equal(t, "it starts with no verdict", strings.HasPrefix(hung, "Memory peaks"), true)
}

func TestAHangReadsAlikeInTheLogInTopAndInASummary(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	recorder := gpulog.NewRecorder(&file, 0)
	job := testkit.NewJob("42", 8, recorder)
	job.Train(time.Second, -1)
	job.Hang(10*time.Second, 7)
	job.End(gpulog.Unclean)
	testkit.Check(t, recorder.Close())
	recording := testkit.File(t, "hang.gpulog", file.String())

	const hang = "Hang: ranks 0-6 have waited 10 s in all_reduce 3 of communicator 3f2a00… for rank 7, " +
		"which has launched nothing for 10 s; its host is idle."
	testkit.Contains(t, output(t, "dump", "--format=summary", recording), hang, "23.0 MiB", "all_reduce\n")
	testkit.Contains(t, output(t, "top", "--once", e2e.Start(t, nil, "replay", recording).Address), hang)
	testkit.Contains(t, output(t, "replay", "--once", recording), "Stall: ranks 0-6", "for rank 7, which has launched")
}
