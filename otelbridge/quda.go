package otelbridge

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
)

// isQUDALaunch reports whether w is a row of one of QUDA's traces: one call, with a modeled time.
func isQUDALaunch(w *gpulog.Work) bool { return w.Kind == gpulog.ModeledTrace }

// isQUDATotal reports whether w is a row of a profile or of a tune cache, which has no place in time.
func isQUDATotal(w *gpulog.Work) bool { return w.Kind.FromQUDA() && !isQUDALaunch(w) }

func qudaAttributes(p *gpulog.Process, w *gpulog.Work) attributes {
	key := kernelname.ParseQUDAKey(p.Name(w.Name))
	return attributes{
		boolAttribute("gpu.modeled", true),
		stringAttribute("quda.volume", key.Volume),
		stringAttribute("quda.name", key.Name),
		stringAttribute("quda.aux", key.Aux),
	}
}
