package bench

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// load is what a sidecar has to bear.
type load struct {
	name              string
	launchesPerSecond int
	kernels           int // different ones
	maxKernels        int // the sidecar's cap on them
	scrapeInterval    time.Duration
}

const (
	defaultMaxKernels   = 128
	usualScrapeInterval = 15 * time.Second
	launchesInWrite     = 1000 // about one of CUPTI's buffers
)

var loads = []load{
	{
		name:           "idle",
		kernels:        1,
		maxKernels:     defaultMaxKernels,
		scrapeInterval: usualScrapeInterval,
	},
	{
		name:              "200000 a second",
		launchesPerSecond: 200000,
		kernels:           usualKernels,
		maxKernels:        defaultMaxKernels,
		scrapeInterval:    usualScrapeInterval,
	},
	{
		name:              "10000 histograms scraped each second",
		launchesPerSecond: 200000,
		kernels:           10000,
		maxKernels:        10000,
		scrapeInterval:    time.Second,
	},
	{
		name:              "2000000 a second",
		launchesPerSecond: 2000000,
		kernels:           usualKernels,
		maxKernels:        defaultMaxKernels,
		scrapeInterval:    usualScrapeInterval,
	},
}

// BenchmarkSidecar runs the real binary for 10 s under each load, with spans and lines on their default budgets.
func BenchmarkSidecar(b *testing.B) {
	env := []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + discardingCollector(b)}
	for _, l := range loads {
		b.Run(l.name, func(b *testing.B) {
			args := []string{"--sidecar", "--kernels.max", strconv.Itoa(l.maxKernels)}
			if l.maxKernels > defaultMaxKernels { // so that no series is shed
				args = append(args, "--memory.limit=256MiB")
			}
			sidecar := e2e.Serve(b, env, args...)
			measureSidecar(b, sidecar, l)
		})
	}
}

func measureSidecar(b *testing.B, sidecar *e2e.Exporter, l load) {
	const (
		warmUp    = time.Second
		measured  = 10 * time.Second
		lastDrain = 300 * time.Millisecond
	)
	pid := sidecar.Process.Process.Pid
	writer := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: sidecar.Dir}))(b)
	writer.Device(0, hopper)
	work := launches(max(launchesInWrite, l.launchesPerSecond/10), l.kernels, writer.Name)

	ctx, stop := context.WithTimeout(b.Context(), warmUp+measured)
	defer stop()
	go scrapeEvery(ctx, sidecar.URL(), l.scrapeInterval)
	time.Sleep(warmUp)

	cpuBefore := cpuTime(b, pid)
	elapsed := timeOf(func() { writeAtRate(ctx, writer, work, l.launchesPerSecond) })
	cpu := cpuTime(b, pid) - cpuBefore

	hideTimePerOp(b)
	b.ReportMetric(100*float64(cpu)/float64(elapsed), "%core")
	b.ReportMetric(residentMiB(b, pid), "MiB")

	time.Sleep(lastDrain)
	dropped := sidecar.Scrape(b).By("gpu_exporter_records_dropped_total")
	b.ReportMetric(testkit.Present(b, "dropped records", dropped, ""), "dropped")
}

// writeAtRate writes the launches over and over, until ctx ends.
func writeAtRate(ctx context.Context, writer *gpulog.Writer, work []gpulog.Work, perSecond int) {
	began := time.Now()
	written := 0
	for ctx.Err() == nil {
		for float64(written) < time.Since(began).Seconds()*float64(perSecond) {
			next := written % len(work)
			if next == 0 {
				advance(work)
			}
			writer.Write(&gpulog.Batch{Work: work[next : next+launchesInWrite]})
			written += launchesInWrite
		}
		time.Sleep(time.Millisecond)
	}
}

func scrapeEvery(ctx context.Context, url string, interval time.Duration) {
	for ctx.Err() == nil {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil) // fails only on a bad URL
		askLikePrometheus(request)
		if response, err := http.DefaultClient.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
		time.Sleep(interval)
	}
}

// cpuTime adds up the first field of each thread's schedstat, which is its nanoseconds on a CPU.
func cpuTime(b *testing.B, pid int) time.Duration {
	var total time.Duration
	threads := testkit.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)))(b)
	for _, path := range threads {
		fields := strings.Fields(testkit.ReadFile(b, path))
		total += time.Duration(testkit.Must(strconv.Atoi(fields[0]))(b))
	}
	return total
}

// residentMiB leaves out shared memory, where the rings are.
func residentMiB(b *testing.B, pid int) float64 {
	var kib float64
	status := testkit.ReadFile(b, fmt.Sprintf("/proc/%d/status", pid))
	for line := range strings.Lines(status) {
		if strings.HasPrefix(line, "RssAnon") || strings.HasPrefix(line, "RssFile") {
			kib += parseFloat(b, strings.Fields(line)[1])
		}
	}
	return kib / 1024
}

func parseFloat(b *testing.B, text string) float64 {
	return testkit.Must(strconv.ParseFloat(text, 64))(b)
}
