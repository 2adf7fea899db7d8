package agent

import (
	"path/filepath"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestUnusualThreadsRunAndEnd(t *testing.T) {
	t.Parallel()
	program := compile(t, "threads.c", "threads", testkit.LinkTo(e2e.Library(t))...)
	for _, name := range []string{"small_stack", "main_ends_first"} {
		saved := filepath.Join(t.TempDir(), "saved.gpulog")
		env := []string{"GPULOG_DIR=" + testkit.MemoryDir(t), "GPULOG_FILE=" + saved}
		testkit.Output(t, testkit.Command(env, "timeout", "--signal=KILL", "60", program, name))
		records := e2e.Read(t, saved)
		testkit.Equal(t, name+": readings", len(records.MeterReadings("reading")), 1)
		testkit.Equal(t, name+": exits", records.Exits, []gpulog.Exit{gpulog.Clean})
	}
}
