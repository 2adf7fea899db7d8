package workload

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestAProducerThatForkedAndDied(t *testing.T) {
	e := e2e.Serve(t, nil)
	childInput, keepAlive, err := os.Pipe()
	testkit.Check(t, err)
	cmd := testkit.Command([]string{"GPULOG_DIR=" + e.Dir}, host(t), "orphan")
	cmd.Stdin = childInput
	testkit.Check(t, cmd.Run())

	e.AwaitSum(t, "gpu_log_records_total", 2)
	e.AwaitSum(t, "gpu_exporter_files", 1)
	e.AwaitSum(t, "gpu_exporter_unclean_exits_total", 0) // the parent had nothing left to write

	_ = childInput.Close()
	_ = keepAlive.Close()
	e.AwaitSum(t, "gpu_exporter_files", 0)
}

func TestBudgetWithNoExporterForALongTime(t *testing.T) {
	const runs = 10
	const kept = 3 // the logs that fit in the folder's budget
	dir := testkit.MemoryDir(t)
	for range runs {
		runHost(t, "types", "GPULOG_DIR="+dir, "GPULOG_BUDGET=14", "GPULOG_HOST_RING=4M")
	}

	e := e2e.Start(t, nil, "serve", "--no-device", "--dir", dir)
	e.AwaitSum(t, "gpu_log_records_total", kept*typesRecords)
	e.AwaitSum(t, "gpu_exporter_files_dropped_total", runs-kept)
}

func checkSaidOnce(t *testing.T, output, message string) {
	t.Helper()
	if times := strings.Count(output, message); times != 1 {
		t.Errorf("%q was said %d times, want once, in:\n%s", message, times, output)
	}
}

// Whatever is wrong, the workload hears it once and runs on.
func TestBadSettings(t *testing.T) {
	inDir := "GPULOG_DIR=" + testkit.MemoryDir(t)
	notAFolder := "GPULOG_DIR=" + testkit.File(t, "file", "")
	checkSaidOnce(t, runHost(t, "threads", notAFolder), "set GPULOG_DIR")
	checkSaidOnce(t, runHost(t, "types", inDir, "GPULOG_LEVEL=loud"), "debug info warn error off")
	checkSaidOnce(t, runHost(t, "types", inDir, "GPULOG_HOST_RING=much"), "GPULOG_HOST_RING must be")
}

func TestNoDriver(t *testing.T) {
	if _, err := os.Stat("/dev/nvidiactl"); err == nil {
		t.Skip("this machine has a driver")
	}
	checkSaidOnce(t, runHost(t, "device", "GPULOG_DIR="+testkit.MemoryDir(t)), "no NVIDIA driver")
}

func TestFullFileSystem(t *testing.T) {
	testkit.Root(t)
	const script = `mount -t tmpfs -o size=1m tmpfs "$GPULOG_DIR"; cd "$GPULOG_DIR"; fallocate -l 1M full
		"$0" threads; echo "lost: $(stat -c %s .lost)"`
	cmd := testkit.Command([]string{"GPULOG_DIR=" + t.TempDir(), "GPULOG_BUDGET=100"}, "sh", "-ec", script, host(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	output := testkit.Output(t, cmd)
	checkSaidOnce(t, output, "No space left on device")
	testkit.Contains(t, output, "lost: 1")
}
