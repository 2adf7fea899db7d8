package agent

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/vectors"
)

func TestNoUseOfTheDictionaryStarvesAnother(t *testing.T) {
	for name, c := range vectors.Dictionaries() {
		t.Run(name, func(t *testing.T) {
			check := func(output string, got *testkit.Records) {
				testkit.Contains(t, output, fmt.Sprintf("request names: %d\nkernel names: %d\n", c.Regions, c.Kernels))
				testkit.Equal(t, "messages", strings.Count(output, "no room for more"), 2)
				testkit.Equal(t, "the last region", got.RegionNames, []string{fmt.Sprint(c.Prefix, "request ", c.Regions-1)})
				testkit.Equal(t, "the last kernel", got.Names, []string{fmt.Sprint(c.Prefix, "kernel ", c.Kernels-1)})
				testkit.Equal(t, "lines", got.Messages(), []string{"line"})
				testkit.Equal(t, "lost names", got.Lost(gpulog.DictionaryFull), 2)
			}
			env := []string{"GPULOG_BUDGET=" + c.Budget, "GPULOG_HOST_RING=64K"}
			drained := e2e.Run(t, env, append([]string{"--"}, unit(t, nil, "fill_dictionary", c.Prefix).Args...)...)
			check(drained.Stdout+drained.Stderr, drained.Records)

			saved := filepath.Join(t.TempDir(), "saved")
			env = append(env, "GPULOG_DIR="+testkit.MemoryDir(t), "GPULOG_FILE="+saved)
			output := testkit.Output(t, unit(t, env, "fill_dictionary", c.Prefix))
			check(output, e2e.Read(t, saved))
		})
	}
}

func TestALimitOnTheSizeOfFilesDoesNotKillTheProgram(t *testing.T) {
	for blocks, want := range map[string]string{
		"0":    "cannot count a lost log",
		"100":  "File too large",
		"2000": "no room for more than", // the log fits, until its dictionary grows
	} {
		env := []string{"GPULOG_DIR=" + testkit.MemoryDir(t), "GPULOG_HOST_RING=64K", "GPULOG_RING=4K"}
		program := unit(t, nil, "rank", "a_kernel_of_many", "32768").Args
		args := append([]string{"-c", `ulimit -f $0 && exec "$@"`, blocks}, program...)
		testkit.Contains(t, testkit.Output(t, testkit.Command(env, "sh", args...)), want)
	}
}

// rank is a process that has a context's segment, and as many bytes of names as a large PyTorch job.
type rank struct {
	*testkit.Process
	input io.Closer
}

const rankNames = 1000

func startRank(t *testing.T, env ...string) rank {
	cmd := unit(t, env, "rank", strings.Repeat("n", 300), strconv.Itoa(rankNames))
	input := testkit.Must(cmd.StdinPipe())(t)
	return rank{Process: testkit.Start(t, cmd), input: input}
}

func usedBytes(t *testing.T, dir string) int64 {
	var fileSystem unix.Statfs_t
	testkit.Check(t, unix.Statfs(dir, &fileSystem))
	return int64(fileSystem.Blocks-fileSystem.Bfree) * fileSystem.Bsize
}

func TestEightRanksAndALauncherFitHalfOfDockersSharedMemory(t *testing.T) {
	for name, c := range map[string]struct{ ownFolders, inTurn bool }{
		"at once":                   {},
		"in turn":                   {inTurn: true},
		"at once, each under a run": {ownFolders: true},
		"in turn, each under a run": {ownFolders: true, inTurn: true},
	} {
		t.Run(name, func(t *testing.T) {
			shm := t.TempDir()
			testkit.MountTmpfs(t, shm, 64)
			launcher := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: filepath.Join(shm, "gpulog-0")}))(t)
			defer launcher.Close()

			var ranks []rank
			for i := range 8 {
				dir := filepath.Join(shm, "gpulog-0")
				if c.ownFolders {
					dir = testkit.Must(os.MkdirTemp(shm, "gpulog-run-"))(t)
				}
				ranks = append(ranks, startRank(t, "GPULOG_DIR="+dir))
				if c.inTurn {
					ranks[i].Await(t, "ready")
				}
			}

			for _, r := range ranks {
				r.Await(t, "ready")
				var hostRing int
				testkit.Must(fmt.Sscanf(r.Out.String(), "rings: %d", &hostRing))(t)
				testkit.Equal(t, "the host's ring is at least 512 KiB", hostRing >= 512<<10, true)
				testkit.Contains(t, r.Out.String(), fmt.Sprint("kernel names: ", rankNames))
				testkit.Equal(t, "a refusal", strings.Contains(r.Out.String(), "gpulog:"), false)
			}
			testkit.Equal(t, "half is left", usedBytes(t, shm) <= 32<<20, true)
		})
	}
}

func TestOneProcessInDockersSharedMemoryHasWholeRings(t *testing.T) {
	shm := t.TempDir()
	testkit.MountTmpfs(t, shm, 64)
	r := startRank(t, "GPULOG_DIR="+filepath.Join(shm, "logs"))
	r.Await(t, "ready")
	testkit.Contains(t, r.Out.String(), "rings: 4194304 4194304")
}

func TestProducersThatStartAtOnceDoNotPassTheBudget(t *testing.T) {
	const fit = 7 // logs with rings of 4 MiB in 32
	dir := testkit.MemoryDir(t)
	t.Setenv("GPULOG_BUDGET", "32")

	var ranks []rank
	writers := make(chan *gpulog.Writer)
	for range 16 {
		ranks = append(ranks, startRank(t, "GPULOG_DIR="+dir, "GPULOG_HOST_RING=4M", "GPULOG_RING=32M"))
		go func() {
			w, _ := gpulog.NewWriter(gpulog.WriterOptions{Dir: dir, RingBytes: 4 << 20})
			writers <- w
		}()
	}
	for _, r := range ranks {
		r.Await(t, "ready")
		if w := <-writers; w != nil {
			t.Cleanup(func() { _ = w.Close() })
		}
	}

	logs := testkit.Must(filepath.Glob(filepath.Join(dir, "*"+gpulog.Extension)))(t)
	testkit.Equal(t, "logs", len(logs), fit)
}

func TestAProducerTellsOfALogThatWasRemovedUnread(t *testing.T) {
	dir := testkit.MemoryDir(t)
	r := startRank(t, "GPULOG_DIR="+dir)
	r.Await(t, "ready")
	testkit.Check(t, os.RemoveAll(dir))
	testkit.Check(t, r.input.Close())
	testkit.Equal(t, "its exit code", r.Stop(0), 0)
	testkit.Equal(t, "messages", strings.Count(r.Out.String(), "was removed and no exporter has it open"), 1)

	e := e2e.Start(t, nil, "serve", "--no-device", "--dir", dir)
	e.AwaitSum(t, "gpu_exporter_files_dropped_total", 1)
	testkit.Equal(t, "removed logs", e.Scrape(t).By("gpu_exporter_files_dropped_total", "reason")["removed"], 1)
}

func TestAProducerWaitsForItsRunToMakeTheFolderAgain(t *testing.T) {
	dir := filepath.Join(testkit.MemoryDir(t), "gpulog-run-1")
	output := testkit.Output(t, unit(t, []string{"GPULOG_DIR=" + dir}, "folder_comes_back"))
	testkit.Equal(t, "its output", output, "passed\n")
}

func TestALogThatItsProgramHasReadIsNotLost(t *testing.T) {
	e := e2e.Serve(t, nil)
	testkit.Check(t, e.Process.Process.Signal(unix.SIGSTOP))
	saved := "GPULOG_FILE=" + filepath.Join(t.TempDir(), "saved")
	testkit.Output(t, unit(t, []string{"GPULOG_DIR=" + e.Dir, saved}, "write_ring", "sL"))
	testkit.Check(t, e.Process.Process.Signal(unix.SIGCONT))

	testkit.Output(t, unit(t, []string{"GPULOG_DIR=" + e.Dir}, "write_ring", "sL"))
	e.AwaitSum(t, "gpu_log_records_total", 1)
	testkit.Equal(t, "lost logs", e.Sum(t, "gpu_exporter_files_dropped_total"), 0)
}
