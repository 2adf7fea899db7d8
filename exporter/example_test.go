package exporter_test

import (
	"fmt"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
)

func Example() {
	metrics := exporter.New(exporter.Options{})
	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics)

	// A real program hands metrics to gpulog.Folder.Run.
	p := gpulog.NewProcess(gpulog.Facts{"program": "solver"})
	metrics.Consume(&gpulog.Batch{Process: p, Work: []gpulog.Work{{Name: p.Intern("_Z4stepPf"), End: 2e6, Count: 1}}})

	families, _ := registry.Gather()
	for _, f := range families {
		if f.GetName() == "gpu_kernel_seconds_total" {
			fmt.Println(f.GetMetric()[0].GetLabel()[0].GetValue(), f.GetMetric()[0].GetCounter().GetValue())
		}
	}
	// Output: step(float*) 0.002
}
