package bench

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/common/expfmt"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/prom/server"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func gzippedProtobuf(r *http.Request) *http.Request {
	r.Header.Set("Accept", string(expfmt.NewFormat(expfmt.TypeProtoDelim)))
	r.Header.Set("Accept-Encoding", "gzip")
	return r
}

// BenchmarkScrape has 10,000 kernels. Both sides serve the same families, histograms among them.
func BenchmarkScrape(b *testing.B) {
	p, ours, theirs := gpulog.NewProcess(gpulog.Facts{"program": "w"}), prometheus.NewRegistry(), prometheus.NewRegistry()
	work, metrics, histograms := launches(2e6, 10000, p.Intern), exporter.New(exporter.Options{MaxKernels: -1}), stockHistograms()
	counter := func(name string) *prometheus.CounterVec {
		c := prometheus.NewCounterVec(prometheus.CounterOpts{Name: name}, []string{"workload", "kernel"})
		theirs.MustRegister(c)
		return c
	}
	count, seconds := counter("gpu_kernel_launches_total"), counter("gpu_kernel_seconds_total")
	metrics.Consume(&gpulog.Batch{Process: p, Work: work})
	for _, w := range work {
		histograms.WithLabelValues("w", p.Name(w.Name)).Observe(float64(w.Duration()) / 1e9)
		count.WithLabelValues("w", p.Name(w.Name)).Inc()
		seconds.WithLabelValues("w", p.Name(w.Name)).Add(float64(w.Duration()) / 1e9)
	}
	theirs.MustRegister(histograms)
	for name, handler := range map[string]http.Handler{
		"ours": server.New(server.Both(metrics, ours), slog.New(slog.DiscardHandler)), "stock": promhttp.HandlerFor(theirs, promhttp.HandlerOpts{}),
	} {
		b.Run(name, func(b *testing.B) {
			for b.ReportAllocs(); b.Loop(); {
				handler.ServeHTTP(&httptest.ResponseRecorder{}, gzippedProtobuf(httptest.NewRequest(http.MethodGet, "/metrics", nil)))
			}
		})
	}
}

// usage returns a process's CPU time, and its resident MiB besides shared memory.
func usage(b *testing.B, pid int) (cpu time.Duration, mib float64) {
	for _, path := range testkit.Must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid)))(b) {
		cpu += time.Duration(testkit.Must(strconv.Atoi(strings.Fields(string(testkit.Must(os.ReadFile(path))(b)))[0]))(b))
	}
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))(b))) {
		if strings.HasPrefix(line, "RssAnon") || strings.HasPrefix(line, "RssFile") {
			mib += testkit.Must(strconv.ParseFloat(strings.Fields(line)[1], 64))(b) / 1024
		}
	}
	return cpu, mib
}

// BenchmarkSidecar runs the real binary for 10 s in each state, with spans and lines on their default budgets.
func BenchmarkSidecar(b *testing.B) {
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	defer sink.Close()
	for _, c := range []struct {
		name             string
		perSecond, names int
		scrapes          time.Duration
	}{{"idle", 0, 1, 15 * time.Second}, {"200000 a second", 200000, 256, 15 * time.Second}, {"10000 histograms scraped each second", 200000, 10000, time.Second}, {"2000000 a second", 2e6, 256, 15 * time.Second}} {
		b.Run(c.name, func(b *testing.B) {
			e := e2e.Serve(b, []string{"OTEL_EXPORTER_OTLP_ENDPOINT=" + sink.URL}, "--sidecar", "--kernels.max", strconv.Itoa(max(128, c.names*(c.names/10000))))
			w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: e.Dir}))(b)
			w.Device(0, hopper)
			work := launches(max(1000, c.perSecond/10), c.names, w.Name)
			ctx, stop := context.WithTimeout(b.Context(), 11*time.Second)
			defer stop()
			go scrapeEvery(ctx, e.URL(), c.scrapes)
			time.Sleep(time.Second)
			before, _ := usage(b, e.Process.Process.Pid)
			began, written := time.Now(), 0
			for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
				for ; float64(written) < time.Since(began).Seconds()*float64(c.perSecond); written += 1000 { // about one of CUPTI's buffers
					if written%len(work) == 0 {
						advance(work)
					}
					w.Write(&gpulog.Batch{Work: work[written%len(work):][:1000]})
				}
			}
			after, mib := usage(b, e.Process.Process.Pid)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(100*float64(after-before)/float64(time.Since(began)), "%core")
			b.ReportMetric(mib, "MiB")
			time.Sleep(300 * time.Millisecond)
			b.ReportMetric(e.Scrape(b).By("gpu_exporter_records_dropped_total")[""], "dropped")
		})
	}
}

func scrapeEvery(ctx context.Context, url string, interval time.Duration) {
	for ; ctx.Err() == nil; time.Sleep(interval) {
		request, _ := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if response, err := http.DefaultClient.Do(gzippedProtobuf(request)); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
	}
}

func BenchmarkLatency(b *testing.B) {
	await := func(condition func() bool) {
		for !condition() {
			time.Sleep(time.Millisecond)
		}
	}
	b.Run("start to ready", func(b *testing.B) {
		for e2e.Binary(b); b.Loop(); {
			address := testkit.Address(b)
			p := testkit.Start(b, e2e.Command(b, nil, "--sidecar", "--dir", testkit.MemoryDir(b), "--web.listen-address", address))
			await(func() bool { _, err := server.Scrape(b.Context(), "http://"+address+"/metrics"); return err == nil })
			p.Stop(syscall.SIGKILL)
		}
	})
	b.Run("record to metrics", func(b *testing.B) { // from idle, when the drain is slowest
		e, n := e2e.Serve(b, nil), 0.0
		w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: e.Dir}))(b)
		var worst time.Duration
		for range 20 {
			time.Sleep(1300*time.Millisecond + rand.N(200*time.Millisecond))
			began := time.Now()
			w.Write(&gpulog.Batch{Logs: []gpulog.Log{{Site: &gpulog.Site{ID: 1, Format: "line"}, Origin: gpulog.Origin{Mask: 1}}}})
			n++
			await(func() bool { return e.Scrape(b).By("gpu_log_records_total")[""] == n })
			worst = max(worst, time.Since(began))
		}
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(worst.Seconds()*1e3, "worst-ms")
	})
}
