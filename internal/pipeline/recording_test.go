package pipeline

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/outfile"
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/source/files"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// job is a pipeline with files, and one process that feeds it.
type job struct {
	*Pipeline
	t        *testing.T
	logged   testkit.Buffer
	process  *gpulog.Process
	launched int
}

func startJob(t *testing.T, f *Files) *job {
	j := &job{t: t, process: gpulog.NewProcess(gpulog.Facts{"program": "p"})}
	testkit.Check(t, f.Open())
	j.Pipeline = New(Options{Files: *f, SpansPerSecond: 500}, slog.New(slog.NewTextHandler(&j.logged, nil)))
	return j
}

// launch feeds batches of 100 kernels, all of whose kernels run at once, for a millisecond.
func (j *job) launch(batches int) {
	for range batches {
		b := &gpulog.Batch{Process: j.process}
		start := int64(time.Second) + int64(j.launched)*int64(time.Millisecond)
		for range 100 {
			b.Work = append(b.Work, gpulog.Work{Name: j.process.Intern("k"), Start: start, End: start + 1e6, Count: 1})
		}
		j.launched += len(b.Work)
		j.Consume(b)
	}
}

func (j *job) skipped(reason string) int {
	return int(j.JobTotals().By(recordingSkipped.Name, "reason")[reason])
}

func (j *job) awaitUp(want float64) {
	testkit.Eventually(j.t, recordingUp.Name, func() bool {
		up, _ := j.JobTotals().Sum(recordingUp.Name)
		return up == want
	})
}

// readBack returns a recording's records, how many it has in all and as sums, and the error of reading.
func readBack(path string) (got *testkit.Records, all, summed int, err error) {
	got = &testkit.Records{}
	sums := &summedRecords{}
	err = new(files.Reader).Read(path, gpulog.Sinks{got, sums})
	records, _ := countRecords(&got.Batch)
	return got, int(records), int(sums.count.Load()), err
}

func fifo(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "fifo")
	testkit.Check(t, unix.Mkfifo(path, 0o600))
	return path
}

// drain copies a pipe to a file. The function that it returns waits for the pipe's end, and returns the file's path.
func drain(t *testing.T, pipe string) (await func() string) {
	content := make(chan []byte)
	go func() {
		all, _ := os.ReadFile(pipe)
		content <- all
	}()
	return func() string { return testkit.File(t, "copy", string(<-content)) }
}

// recordAlone returns a recording with no pipeline, whose signal handler cannot be in a synctest bubble.
func recordAlone(t *testing.T, path string, maxBytes int64) *recording {
	file := testkit.Must(outfile.Open(path, gpulog.NewProcess(gpulog.Facts{}), outfile.Private))(t)
	return newRecording(file, maxBytes, slog.New(slog.DiscardHandler))
}

func oneKernel(p *gpulog.Process) *gpulog.Batch {
	return &gpulog.Batch{Process: p, Work: []gpulog.Work{{End: 1000, Count: 1}}}
}

func TestPastTheCapTheFileStaysUpToDateAndDoesNotGrow(t *testing.T) {
	for _, name := range []string{"plain", "packed.gz"} {
		synctest.Test(t, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), name)
			r := recordAlone(t, path, 100)
			p := gpulog.NewProcess(gpulog.Facts{})
			r.Consume(oneKernel(p))

			sizes := map[int]bool{}
			for launched := 2; launched < 20; launched++ {
				r.Consume(oneKernel(p))
				time.Sleep(saveSumsEvery)
				synctest.Wait()

				_, all, _, err := readBack(path)
				testkit.Equal(t, "records that a kill would leave", all, launched)
				testkit.Contains(t, fmt.Sprint(err), "its writer was killed")
				sizes[len(testkit.ReadFile(t, path))] = true
			}
			testkit.Equal(t, "sizes", len(sizes), 1)

			testkit.Check(t, r.close(t.Context()))
			_, all, summed, err := readBack(path)
			testkit.Check(t, err)
			testkit.Equal(t, "records, and sums", []int{all, summed}, []int{19, 18})
		})
	}
}

func TestPastTheCapAStreamGrowsEverMoreSlowly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const seconds, maxBytes = 10_000, 16 << 10
		path := testkit.File(t, "redirected", "")
		fd := testkit.Must(unix.Open(path, unix.O_WRONLY, 0))(t)
		defer func() { _ = unix.Close(fd) }()

		r := recordAlone(t, fmt.Sprint("/dev/fd/", fd), maxBytes)
		p := gpulog.NewProcess(gpulog.Facts{})
		for range seconds {
			r.Consume(oneKernel(p))
			time.Sleep(time.Second)
		}
		testkit.Check(t, r.close(t.Context()))

		_, all, _, err := readBack(path)
		testkit.Check(t, err)
		testkit.Equal(t, "records", all, seconds)
		testkit.Near(t, "bytes", float64(len(testkit.ReadFile(t, path))), maxBytes, 0.5)
	})
}

func TestTheCapIsAnnouncedAndCounted(t *testing.T) {
	dir := t.TempDir()
	j := startJob(t, &Files{RecordPath: dir + "/r", MaxRecordSize: 15_000, SummaryPath: dir + "/s"})
	j.launch(5)
	testkit.Eventually(t, "the message", func() bool { return strings.Contains(j.logged.String(), "--record.max-size") })
	testkit.Check(t, j.Close(time.Minute))

	got, all, summed, err := readBack(dir + "/r")
	testkit.Check(t, err)
	testkit.Equal(t, "records, and sums", []int{all, summed}, []int{500, 300})
	testkit.Equal(t, "busy time past the cap", got.Busy, []gpulog.Busy{{Nanoseconds: 3e6}, {Nanoseconds: 3e6, Class: 4}})
	testkit.Contains(t, testkit.ReadFile(t, dir+"/s"), `gpu_exporter_recording_skipped_total{reason="cap"} 300`)
}

func TestAStalledRecordingKeepsTotalsAndGoesOn(t *testing.T) {
	const pool = 10 << 20
	testkit.LimitMemory(t, pool)
	pipe := fifo(t)
	j := startJob(t, &Files{RecordPath: pipe})
	j.launch(1000)
	j.awaitUp(0)
	testkit.Equal(t, "within its share", quota.Held(quota.Recording) < pool/5, true)
	testkit.Near(t, "records kept as sums", float64(j.skipped("stalled")), 90_000, 0.1)

	copied := drain(t, pipe)
	j.awaitUp(1)
	testkit.Eventually(t, "single records again", func() bool {
		before := j.skipped("stalled")
		j.launch(1)
		return j.skipped("stalled") == before
	})
	testkit.Check(t, j.Close(time.Minute))
	testkit.Contains(t, j.logged.String(), "is stalled", "keeps only totals until", "takes records again")

	_, all, summed, err := readBack(copied())
	testkit.Check(t, err)
	testkit.Equal(t, "records, sums and losses",
		[]int{all, summed, j.skipped("failed")}, []int{j.launched, j.skipped("stalled"), 0})
	testkit.Equal(t, "held at the end", quota.Held(quota.Recording), 0)
}

func TestAStalledLogDoesNotHoldUpTheRecording(t *testing.T) {
	unread, log := io.Pipe()
	defer func() { _ = unread.Close() }()
	path := filepath.Join(t.TempDir(), "r")
	r := recordAlone(t, path, 1)
	r.log = slog.New(slog.NewTextHandler(log, nil))

	r.Consume(oneKernel(gpulog.NewProcess(gpulog.Facts{})))
	testkit.Check(t, errors.Join(r.end(), r.spool.Close(t.Context())))
	_, all, _, err := readBack(path)
	testkit.Check(t, err)
	testkit.Equal(t, "records", all, 1)
}

func TestTheEndWaitsForASlowDestinationUnlessItIsToldToStop(t *testing.T) {
	pipe := fifo(t)
	j := startJob(t, &Files{RecordPath: pipe})
	j.launch(100)

	stop := make(chan struct{})
	close(stop)
	j.AwaitRecording(stop)
	testkit.Equal(t, "all was written", j.files.recording.spool.State().Empty, false)

	copied := drain(t, pipe)
	j.awaitUp(1)
	j.AwaitRecording(nil)
	testkit.Equal(t, "all was written", j.files.recording.spool.State().Empty, true)
	testkit.Check(t, j.Close(time.Minute))

	_, all, _, err := readBack(copied())
	testkit.Check(t, err)
	testkit.Equal(t, "records", all, j.launched)
}

func TestStalledFilesDoNotHoldUpTheEnd(t *testing.T) {
	record := fifo(t)
	summary := fifo(t)
	j := startJob(t, &Files{RecordPath: record, SummaryPath: summary})
	j.launch(3)
	err := j.Close(10 * time.Millisecond)

	testkit.Equal(t, "stalled", errors.Is(err, outfile.ErrStalled), true)
	testkit.Contains(t, err.Error(), record, summary)
	testkit.Equal(t, "records lost", j.skipped("failed"), 300)
	drain(t, record)()
	drain(t, summary)()
}

func TestAFullDiskIsReportedWhileTheJobRuns(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("it needs /dev/full")
	}
	j := startJob(t, &Files{RecordPath: "/dev/full"})
	j.launch(1)
	testkit.Eventually(t, "the message", func() bool { return strings.Contains(j.logged.String(), "no space left") })
	j.awaitUp(0)
	j.launch(1)
	testkit.Equal(t, "records lost", j.skipped("failed"), 200)
	testkit.Contains(t, fmt.Sprint(j.Close(time.Minute)), "/dev/full: no space left")
}

func TestDiscardedFilesLeaveNoTrace(t *testing.T) {
	earlier := testkit.File(t, "earlier", "kept")
	dir := filepath.Dir(earlier)
	for _, f := range []Files{
		{RecordPath: earlier, SummaryPath: dir + "/s"},
		{RecordPath: dir + "/r", SummaryPath: earlier},
	} {
		j := startJob(t, &f)
		f.Discard()
		testkit.Check(t, j.Close(time.Minute))

		testkit.Equal(t, "files", testkit.Must(filepath.Glob(dir+"/*"))(t), []string{earlier})
		testkit.Equal(t, "content", testkit.ReadFile(t, earlier), "kept")
	}
}

func TestAChangedNameIsAnnounced(t *testing.T) {
	dir := t.TempDir()
	for rank, announcements := range []int{0, 1} {
		t.Setenv("RANK", fmt.Sprint(rank))
		j := startJob(t, &Files{SummaryPath: dir + "/gpu.txt"})
		testkit.Check(t, j.Close(time.Minute))
		testkit.Equal(t, "announcements", strings.Count(j.logged.String(), "gpu.rank1.txt"), announcements)
	}
}

func TestTheSummaryComesBeforeAFlushThatHangsAndThenCountsItsLosses(t *testing.T) {
	collector := testkit.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "http://"+collector.Addr().String())
	t.Setenv("OTEL_EXPORTER_OTLP_TIMEOUT", "600000")
	path := filepath.Join(t.TempDir(), "summary")
	j := startJob(t, &Files{SummaryPath: path})
	j.launch(1)

	closed := make(chan error)
	go func() { closed <- j.Close(2 * time.Second) }()
	testkit.Eventually(t, "a first summary", func() bool { return unix.Access(path, unix.R_OK) == nil })
	first := testkit.Must(os.Open(path))(t)
	defer func() { _ = first.Close() }()
	testkit.Check(t, <-closed)
	testkit.Check(t, collector.Close())

	testkit.Contains(t, string(testkit.Must(io.ReadAll(first))(t)), "100 records read", `"failed",signal="spans"} 0`)
	const failed = `gpu_exporter_export_skipped_total{reason="failed",signal="spans"} 101` // the process has one too
	testkit.Contains(t, testkit.ReadFile(t, path), failed)
	testkit.Contains(t, j.logged.String(), "did not take all traces", collector.Addr().String())
}
