package commands

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestASummaryIsAppendedToTheJobsLog(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "job.log")
	for _, name := range []string{"/dev/stdout", "/dev/stderr", path} {
		for _, flags := range []int{0, os.O_APPEND} {
			log := testkit.Must(os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|flags, 0o600))(t)
			cmd := e2e.Command(t, nil, runArgs("--quiet", "--no-device", "--summary", name, "--", "echo", "the job")...)
			cmd.Stdout = log
			cmd.Stderr = log

			testkit.Must(log.WriteString("before\n"))(t)
			testkit.Check(t, cmd.Run())
			testkit.Must(log.WriteString("after\n"))(t)
			testkit.Check(t, log.Close())
			testkit.Contains(t, testkit.ReadFile(t, path), "before\n", "the job\n# gpu-exporter summary", " series\nafter\n")
		}
	}
}

func TestAKilledExportersGzippedRecordingHasItsRecords(t *testing.T) {
	t.Parallel()
	for _, maxSize := range []string{"0", "4KiB"} {
		path := filepath.Join(t.TempDir(), "r.gz")
		e := e2e.Serve(t, nil, "--record", path, "--record.max-size", maxSize)
		hasAll := func() bool {
			metrics, _ := e2e.Command(t, nil, "dump", "--format=metrics", path).Output() // it fails if there is no end
			return strings.Contains(string(metrics), `gpu_kernel_launches_total{kernel="gemm",workload="job"} 5000`)
		}

		produce(t, e.Dir, gpulog.Facts{"GPULOG_WORKLOAD": "job"}, 5000, time.Millisecond)
		testkit.Eventually(t, "the records to be in the file", hasAll)
		e.Stop(syscall.SIGKILL)
		testkit.Equal(t, "they are all there after the kill", hasAll(), true)
	}
}
