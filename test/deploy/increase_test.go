//go:build cgo && linux

package deploy

import (
	"strconv"
	"syscall"
	"testing"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

const launchesInPhase = 2000

// runPhase is a process that launches a kernel many times, all at once.
func runPhase(t *testing.T, dir, kernel string) {
	w := testkit.Must(gpulog.NewWriter(gpulog.WriterOptions{Dir: dir, Facts: gpulog.Facts{"GPULOG_WORKLOAD": "job"}}))(t)
	work := make([]gpulog.Work, launchesInPhase)
	for i := range work {
		work[i] = gpulog.Work{Name: w.Name(kernel), Count: 1, Start: int64(i) * 1000, End: int64(i)*1000 + 900}
	}
	w.Write(&gpulog.Batch{Work: work})
	testkit.Check(t, w.Close())
}

// awaitIncrease waits until increase() sees so many launches of a kernel. Prometheus extrapolates each end of a series
// by up to 1.1 intervals, and a series may have only one.
func (p prometheus) awaitIncrease(t *testing.T, kernel string, want float64) {
	histogram := `increase(gpu_kernel_duration_seconds_bucket{le="+Inf", kernel="` + kernel + `"}[5m])`
	if p.nativeHistograms {
		histogram = `histogram_count(increase(gpu_kernel_duration_seconds{kernel="` + kernel + `"}[5m]))`
	}

	for _, query := range []string{`increase(gpu_kernel_launches_total{kernel="` + kernel + `"}[5m])`, histogram} {
		var got float64
		testkit.Eventually(t, query, func() bool {
			for _, value := range p.values(t, query) {
				got = testkit.Must(strconv.ParseFloat(value.(string), 64))(t)
			}
			return got >= want
		})
		if got > 3.2*want {
			t.Errorf("%s is %v, for %v launches", query, got, want)
		}
	}
}

func TestTwoReplicasSeeShortPhasesAndAShortJob(t *testing.T) {
	t.Parallel()
	testkit.Program(t, "prometheus")
	e := e2e.Serve(t, []string{"GPULOG_WORKLOAD=job"},
		"--sidecar", "--last-scrape=1m", "--series.expiry=5s", "--histograms.classic")

	runPhase(t, e.Dir, "early")
	e.AwaitSum(t, "gpu_kernel_launches_total", launchesInPhase)
	replicas := []prometheus{startPrometheus(t, true, e.Address), startPrometheus(t, false, e.Address)}
	for _, p := range replicas { // what came before their first scrape
		p.await(t, "the total", "increase(gpu_workload_kernel_launches_total[5m]) >= "+strconv.Itoa(launchesInPhase))
		p.await(t, "its class", "increase(gpu_kernel_class_seconds_total[5m]) > 0")
	}

	for phase := range 2 {
		testkit.Eventually(t, "the series to expire", func() bool {
			return len(e.Scrape(t).By("gpu_kernel_launches_total")) == 0
		})
		runPhase(t, e.Dir, "evaluate")
		for _, p := range replicas {
			p.awaitIncrease(t, "evaluate", float64(phase+1)*launchesInPhase)
		}
	}

	runPhase(t, e.Dir, "last")
	testkit.Equal(t, "exit code", e.Stop(syscall.SIGTERM), 0)
	for _, p := range replicas {
		p.awaitIncrease(t, "last", launchesInPhase)

		own := totals.New(testkit.Must(scrape.Fetch(t.Context(), p.url+"/metrics"))(t))
		// Not out_of_order: after a scrape that timed out, on a busy machine, zeros are rightly sent again.
		for _, refusal := range []string{"duplicate_timestamp", "out_of_bounds"} {
			refused := own.By("prometheus_target_scrapes_sample_" + refusal + "_total")
			testkit.Equal(t, refusal, refused, map[string]float64{"": 0})
		}
	}
}
