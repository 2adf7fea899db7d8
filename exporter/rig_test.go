package exporter_test

import (
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// rig is an exporter, and one process of the workload "job" that feeds it.
type rig struct {
	*exporter.Exporter
	t       *testing.T
	process *gpulog.Process
}

func newRig(t *testing.T, o exporter.Options) *rig {
	return &rig{Exporter: exporter.New(o), t: t, process: newJob()}
}

func newJob() *gpulog.Process { return gpulog.NewProcess(gpulog.Facts{"program": "job"}) }

func (r *rig) launch(name string, d time.Duration) {
	w := gpulog.Work{Name: r.process.Intern(name), End: int64(d), Count: 1}
	r.Consume(&gpulog.Batch{Process: r.process, Work: []gpulog.Work{w}})
}

func (r *rig) scrape() totals.Totals {
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(r)
	return totals.New(testkit.Must(registry.Gather())(r.t))
}

func (r *rig) totals() totals.Totals { return totals.New(testkit.Must(r.Totals())(r.t)) }

// launches scrapes, and returns the launches by kernel.
func (r *rig) launches() map[string]float64 {
	return r.scrape().By("gpu_kernel_launches_total", "kernel")
}

// sum returns the sum of a family's series, of which there must be some.
func sum(t *testing.T, scraped totals.Totals, family string) float64 {
	t.Helper()
	return testkit.Present(t, family, scraped.By(family), "")
}
