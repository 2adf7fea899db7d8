package bench

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// BenchmarkLatency times the real binary from outside.
func BenchmarkLatency(b *testing.B) {
	b.Run("start to ready", startToReady)
	b.Run("record to metrics", recordToMetrics)
}

func startToReady(b *testing.B) {
	e2e.Binary(b) // builds it before the timing starts
	for b.Loop() {
		address := testkit.Address(b)
		cmd := e2e.Command(b, nil, "--sidecar", "--dir", testkit.MemoryDir(b), "--web.listen-address", address)
		sidecar := testkit.Start(b, cmd)
		await(func() bool {
			_, err := scrape.Fetch(b.Context(), "http://"+address+"/metrics")
			return err == nil
		})
		sidecar.Stop(syscall.SIGKILL)
	}
}

// recordToMetrics gives the worst of several waits for an idle exporter, which drains its rings least often.
func recordToMetrics(b *testing.B) {
	const (
		tries     = 20
		untilIdle = 1300 * time.Millisecond
		jitter    = 200 * time.Millisecond // so that the tries fall at different moments between two drains
	)
	exporter := e2e.Serve(b, nil)
	writer := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: exporter.Dir}))(b)
	line := gpulog.Log{Site: &gpulog.Site{ID: 1, Format: "line"}, Origin: gpulog.Origin{Mask: 1}}

	var worst time.Duration
	for written := 1.0; written <= tries; written++ {
		time.Sleep(untilIdle + rand.N(jitter))
		latency := timeOf(func() {
			writer.Write(&gpulog.Batch{Logs: []gpulog.Log{line}})
			await(func() bool { return exporter.Scrape(b).By("gpu_log_records_total")[""] == written })
		})
		worst = max(worst, latency)
	}
	hideTimePerOp(b)
	b.ReportMetric(worst.Seconds()*1e3, "worst-ms")
}

// await polls more often than testkit.Eventually, whose interval would show in the figures.
func await(condition func() bool) {
	for !condition() {
		time.Sleep(time.Millisecond)
	}
}
