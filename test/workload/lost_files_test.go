package workload

import (
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestCountsOfLostLogsStartAtZero(t *testing.T) {
	e := e2e.Serve(t, nil)
	testkit.Eventually(t, "a series for each reason", func() bool {
		return len(e.Scrape(t).By("gpu_exporter_files_dropped_total", "reason")) == 3
	})
	testkit.Equal(t, "lost logs", e.Sum(t, "gpu_exporter_files_dropped_total"), 0)
}

// The second process is refused just before the run ends.
func TestRefusedLogsAreInTheSummaryAndTheRecording(t *testing.T) {
	const want = `gpu_exporter_files_dropped_total{reason="budget"} 2`
	summary := filepath.Join(t.TempDir(), "summary")
	recording := filepath.Join(t.TempDir(), "recording")
	testkit.Output(t, e2e.Command(t, []string{"GPULOG_BUDGET=0"},
		"run", "--no-device", "--web.listen-address=127.0.0.1:0", "--summary", summary, "--record", recording,
		"--", "sh", "-c", `"$0" types; "$0" types`, host(t)))

	testkit.Contains(t, testkit.ReadFile(t, summary), want, "gpu_exporter_folder_up 1")
	testkit.Contains(t, testkit.Output(t, e2e.Command(t, nil, "dump", "--format", "metrics", recording)), want)
	records := testkit.Output(t, e2e.Command(t, nil, "dump", recording))
	testkit.Contains(t, records, "lost_files gpu-exporter: budget count=")
}
