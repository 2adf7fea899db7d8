package workload

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// kills is how many rounds a test of kill -9 has.
func kills() int {
	if os.Getenv("GPU_EXPORTER_CI") == "" {
		return 100
	}
	return 1000
}

// counter is a producer that logs its calls' numbers, and counts them outside the library.
type counter struct {
	*exec.Cmd
	file string
}

func startCounter(t *testing.T, dir string, pauseMicroseconds int, env ...string) counter {
	c := counter{file: filepath.Join(dir, "count")}
	testkit.Check(t, os.WriteFile(c.file, make([]byte, 8), 0o600))
	c.Cmd = testkit.Command(append(env, "GPULOG_DIR="+dir), host(t), "count", c.file, fmt.Sprint(pauseMicroseconds))
	testkit.Check(t, c.Start())
	return c
}

// kill returns the number of calls that had returned. One more may have written its record.
func (c counter) kill(t *testing.T) int {
	_ = c.Process.Kill()
	_ = c.Wait()
	return int(binary.NativeEndian.Uint64(testkit.Must(os.ReadFile(c.file))(t)))
}

func TestKillingProducers(t *testing.T) {
	t.Parallel()
	dir, random, total := testkit.MemoryDir(t), rand.New(rand.NewPCG(1, 2)), 0
	folder := testkit.Must(gpulog.OpenFolder(dir, nil))(t)
	defer func() { _ = folder.Close() }()
	for round := range kills() {
		got, c := &testkit.Records{}, startCounter(t, dir, 0, "GPULOG_HOST_RING=64K")
		for end := time.Now().Add(time.Duration(random.IntN(15000)) * time.Microsecond); time.Now().Before(end); time.Sleep(100 * time.Microsecond) {
			folder.Drain(got)
		}
		written := c.kill(t)
		// A child of this process that has yet to exec can hold a copy of the lock for a moment.
		testkit.Eventually(t, "the log to end", func() bool { folder.Drain(got); return folder.Stats().Open == 0 })
		if counted := got.Logged() + got.Lost(gpulog.RingFull); counted != written && counted != written+1 || got.Lost(gpulog.Damaged) > 0 ||
			written > 0 && fmt.Sprint(got.Exits) != "[unclean]" {
			t.Fatalf("round %d: %d written, %d read, losses %v, exits %v", round, written, got.Logged(), got.Losses, got.Exits)
		}
		total += written
	}
	testkit.Equal(t, "anything was written", total > 0, true)
	testkit.Eventually(t, "half-made files to go", func() bool {
		folder.Drain(gpulog.Sinks{})
		return len(testkit.Must(filepath.Glob(dir+"/*.gpulog*"))(t)) == 0
	})
}

// A restart repeats nothing, and loses at most the batch that was in hand.
func TestKillingTheExporter(t *testing.T) {
	t.Parallel()
	const recordsInABatch = (16<<10)/9 + 1
	dir, random := testkit.MemoryDir(t), rand.New(rand.NewPCG(3, 4))
	recording := filepath.Join(testkit.MemoryDir(t), "recording")
	c, next, lost := startCounter(t, dir, 500, "GPULOG_WHEN_FULL=wait"), uint64(0), uint64(0)
	defer c.kill(t)
	for round, unseen := 0, uint64(0); round < kills(); round++ {
		cmd := e2e.Command(t, nil, "serve", "--no-device", "--web.listen-address=127.0.0.1:0", "--interval=2ms", "--dir", dir, "--record", recording)
		testkit.Check(t, cmd.Start())
		time.Sleep(time.Duration(10000+random.IntN(70000)) * time.Microsecond)
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if file, err := os.Open(recording); err == nil {
			_ = gpulog.Read(file, gpulog.SinkFunc(func(b *gpulog.Batch) { // it is cut, of course
				for _, l := range b.Logs {
					if n := l.Data[0]; n < next || n-next > unseen*recordsInABatch {
						t.Fatalf("round %d: record %d came where %d was due", round, n, next)
					}
					lost, next, unseen = lost+l.Data[0]-next, l.Data[0]+1, 0
				}
			}))
			_, _ = file.Close(), os.Remove(recording)
		}
		unseen++
	}
	t.Logf("%d of %d records were lost", lost, next)
	testkit.Equal(t, "anything was read", next > 0, true)
}

func TestAProducerThatForkedAndDied(t *testing.T) {
	e := e2e.Serve(t, nil)
	cmd := testkit.Command([]string{"GPULOG_DIR=" + e.Dir}, host(t), "orphan")
	read, write, err := os.Pipe()
	testkit.Check(t, err)
	cmd.Stdin = read
	testkit.Check(t, cmd.Run())
	e.AwaitSum(t, "gpu_exporter_unclean_exits_total", 1)
	e.AwaitSum(t, "gpu_log_records_total", 2)
	e.AwaitSum(t, "gpu_exporter_files", 1)
	_, _ = read.Close(), write.Close()
	e.AwaitSum(t, "gpu_exporter_files", 0)
}

func TestBudgetWithNoExporterForALongTime(t *testing.T) {
	dir := testkit.MemoryDir(t)
	for range 10 {
		testkit.Output(t, testkit.Command([]string{"GPULOG_DIR=" + dir, "GPULOG_BUDGET=20"}, host(t), "types"))
	}
	e := e2e.Start(t, nil, "serve", "--no-device", "--dir", dir)
	e.AwaitSum(t, "gpu_log_records_total", 3*10)
	e.AwaitSum(t, "gpu_exporter_files_dropped_total", 7)
}

// Whatever is wrong, the workload hears it once and runs on.
func TestBadSurroundings(t *testing.T) {
	check := func(cmd *exec.Cmd, says string) {
		t.Helper()
		out := testkit.Output(t, cmd)
		testkit.Equal(t, "messages that say "+says+" in "+out, strings.Count(out, says), 1)
	}
	dir := "GPULOG_DIR=" + testkit.MemoryDir(t)
	check(testkit.Command([]string{"GPULOG_DIR=" + testkit.File(t, "file", "")}, host(t), "threads"), "set GPULOG_DIR")
	check(testkit.Command([]string{dir, "GPULOG_LEVEL=loud"}, host(t), "types"), "debug info warn error off")
	check(testkit.Command([]string{dir, "GPULOG_HOST_RING=much"}, host(t), "types"), "GPULOG_HOST_RING must be")
	if _, err := os.Stat("/dev/nvidiactl"); err != nil {
		check(testkit.Command([]string{dir}, host(t), "device"), "no NVIDIA driver")
	}

	small := t.TempDir()
	full := testkit.Command([]string{"GPULOG_DIR=" + small, "GPULOG_BUDGET=100"}, "sh", "-ec", `mount -t tmpfs -o size=1m tmpfs "$GPULOG_DIR"; "$0" threads; ls -A "$GPULOG_DIR"`, host(t))
	full.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	testkit.Root(t)
	check(full, "No space left on device")
}
