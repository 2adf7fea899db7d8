package kernelname

import (
	"strconv"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// OfWork returns the name of any record of work.
func OfWork(p *gpulog.Process, w *gpulog.Work) Name {
	switch {
	case w.Kind == gpulog.Graph:
		return plainName(GraphLabel(w.Graph))
	case w.Kind == gpulog.Copy:
		return plainName(copyLabel(w.Direction))
	case w.Kind.FromQUDA():
		return ofQUDA(p, w)
	default:
		return Of(p.Name(w.Name))
	}
}

func plainName(name string) Name { return Name{Label: name, raw: name} }

func copyLabel(d gpulog.Direction) string {
	if d == gpulog.Memset {
		return "memset"
	}
	return "memcpy " + d.String()
}

// GraphLabel returns the label of a graph. CUDA numbers graphs in the order in which a process makes them, so the
// label is the same in each rank and each run of a program.
func GraphLabel(id uint32) string {
	if id == 0 {
		return gpulog.Other
	}
	return "graph " + strconv.FormatUint(uint64(id), 10)
}

// ResultLabel returns the label of the kernel that one of a batch's results is about.
func ResultLabel(b *gpulog.Batch, r *gpulog.Result) string {
	if r.Work < 0 {
		return "unknown"
	}
	return OfWork(b.Process, &b.Work[r.Work]).Label
}
