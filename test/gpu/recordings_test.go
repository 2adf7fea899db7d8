//go:build gpu

package gpu

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// keep saves a run's recording under -save, to become a fixture.
func keep(t *testing.T, r e2e.Result, name string) { keepFile(t, r.Path, name) }

func keepFile(t *testing.T, path, name string) {
	if *save == "" {
		return
	}
	content := testkit.Must(os.ReadFile(path))(t)
	var compressed bytes.Buffer
	compressor := gzip.NewWriter(&compressed)
	testkit.Must(compressor.Write(content))(t)
	testkit.Check(t, compressor.Close())
	testkit.Check(t, os.WriteFile(filepath.Join(*save, name+".gpulog.gz"), compressed.Bytes(), 0o644))
}

// Run it alone with -save, since other tests would stretch the fixture's kernels.
func TestDecodingThroughAWindowOfExactTimers(t *testing.T) {
	t.Parallel()
	const tokensInARequest = 8
	e := serveRecording(t)
	server := startServer(t, injected(t, e.Dir, "GPULOG_MODE=light", "GPULOG_WORKLOAD=decoding"), "decoding")

	// The window may pass between two requests, or while the process waits for a processor.
	hasExactRecords := func() bool { return e.Scrape(t).By("gpu_exporter_records_total", "kind")["kernel"] > 0 }
	time.Sleep(2 * time.Second) // of light timers, before each window and after the last
	testkit.Equal(t, "light timers made exact records", hasExactRecords(), false)
	testkit.Eventually(t, "exact records", func() bool {
		setExactFor(t, e.Dir, "300ms")
		time.Sleep(2 * time.Second)
		return hasExactRecords()
	})
	awaitMode(t, e.Exporter, "light")
	requests := server.stop(t)

	r := e.records(t)
	keepFile(t, e.path, "light-decoding")
	testkit.Equal(t, "choices of a token", launchesOf(r, "ArgMaxOps"), requests*tokensInARequest)
	testkit.Equal(t, "launches were sampled", len(r.Samples) > 0, true)
	testkit.Equal(t, "losses", r.Lost(), 0)
}

// TestRecordings runs the examples. Together they are testdata/examples.gpulog.gz.
func TestRecordings(t *testing.T) {
	examples := []string{
		"RANK=0 python3 " + testkit.Path("examples", "meters", "train.py"),
		built("solver"),
		built("transpose"),
	}
	r := e2e.Run(t, nil, "--", "sh", "-ec", strings.Join(examples, "; "))
	keep(t, r, "examples")
	t.Log(r.Stdout, testkit.Tail(r.Stderr, 3000))
	testkit.Contains(t, strings.Join(r.Messages(), "\n"), "residual NaN", "went to")
	testkit.Equal(t, "steps", len(r.MeterReadings("step")), 120)
	testkit.Equal(t, "conflicts were found", e2e.Figures(r.Records)["transpose memory.bank_conflicts"] > 0, true)

	// A log file itself is a fixture too. Small rings keep it small.
	dir := testkit.MemoryDir(t)
	output(t, injected(t, dir, "GPULOG_HOST_RING=64K", "GPULOG_RING=16K"), built("log"), "types")
	keepFile(t, logFile(t, dir), "log-file")
}
