package workload

import (
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// The second process is refused just before the run ends.
func TestRefusedLogsAreInTheSummaryAndTheRecording(t *testing.T) {
	const want = `gpu_exporter_files_dropped_total{reason="budget"} 2`
	summary := filepath.Join(t.TempDir(), "summary")
	recording := filepath.Join(t.TempDir(), "recording")
	testkit.Output(t, e2e.Command(t, []string{"GPULOG_BUDGET=0"},
		"run", "--no-device", "--web.listen-address=127.0.0.1:0", "--summary", summary, "--record", recording,
		"--", "sh", "-c", `"$0" types; "$0" types`, host(t)))

	testkit.Contains(t, testkit.ReadFile(t, summary), want, `gpu_exporter_files_dropped_total{reason="unreadable"} 0`)
	testkit.Contains(t, testkit.Output(t, e2e.Command(t, nil, "dump", "--format", "metrics", recording)), want)
	testkit.Contains(t, testkit.Output(t, e2e.Command(t, nil, "dump", recording)), "lost_files gpu-exporter: budget count=")
}
