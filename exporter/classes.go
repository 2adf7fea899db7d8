package exporter

import (
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
)

// timeByClass is the nanoseconds of some kernels.
type timeByClass [kernelclass.FineClasses]uint64

// addClassTime gives a class a series only once it has had time.
func (p *process) addClassTime(times *timeByClass) {
	for class, nanoseconds := range times {
		if nanoseconds > 0 {
			p.row(catalog.KernelClasses, kernelclass.Fine(class).String()).add(catalog.Value, float64(nanoseconds))
		}
	}
}
