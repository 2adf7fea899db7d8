package exporter

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// qudaTables has the table for each of QUDA's kinds of work. Their times are modeled, so they stay out of the
// kernel metrics.
var qudaTables = [...]catalog.ID{
	gpulog.Modeled:      catalog.QUDAProfile,
	gpulog.ModeledAsync: catalog.QUDAAsync,
	gpulog.ModeledTrace: catalog.QUDATrace,
	gpulog.Tuned:        catalog.QUDATuned,
}

func (p *process) addQUDA(w *gpulog.Work) {
	r := p.cachedRow(refKey{table: qudaTables[w.Kind], id: uint64(w.Name)}, float64(w.Duration()), func() []string {
		key := kernelname.ParseQUDAKey(p.source.Name(w.Name))
		return []string{text.Label(key.Volume), kernelname.OfWork(p.source, w).Label, text.Label(key.Aux)}
	})

	if w.Kind != gpulog.Tuned {
		r.add(catalog.Count, float64(w.Count))
		r.add(catalog.Seconds, float64(w.Duration()))
	} else if w.Flags&gpulog.Untimed == 0 {
		seconds := float64(w.Duration()) / 1e9
		r.set(catalog.Value, seconds/float64(max(1, w.Count))) // a folded record sums several
	}
}
