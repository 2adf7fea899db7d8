// Package enrich derives what several sinks need from records: names, occupancy and memory figures.
package enrich

import (
	"cmp"
	"strconv"
	"sync"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

// Kernel is a kernel's name for people.
type Kernel struct{ Label, Full string }

// Shortening a name takes up to a millisecond, and every rank and sink needs the same ones.
var kernels struct {
	sync.Mutex
	known map[string]Kernel
	bytes int
}

// KernelName returns the label and the full name for the name that a driver gave.
func KernelName(raw string) Kernel {
	kernels.Lock()
	defer kernels.Unlock()
	k, ok := kernels.known[raw]
	if !ok {
		full := kernelname.Full(raw)
		k = Kernel{kernelname.Label(full), text.Printable(full)}
		if kernels.bytes += len(raw) + len(full) + 256; kernels.known == nil || kernels.bytes > 4<<20 {
			kernels.known, kernels.bytes = map[string]Kernel{}, 0
		}
		kernels.known[raw] = k
	}
	return k
}

// DeviceLabel returns the uuid label of one of a process's devices. Exemplars find their series by it.
func DeviceLabel(p *gpulog.Process, device uint8) string {
	return text.Label(cmp.Or(p.UUID(device), "unknown"))
}

// GraphName returns the label of a graph. CUDA numbers graphs in the order in which a process
// makes them, so the label is the same in each rank and each run of a program.
func GraphName(id uint32) string {
	if id == 0 {
		return gpulog.Other
	}
	return "graph " + strconv.FormatUint(uint64(id), 10)
}

// WorkName returns the name of any record of work.
func WorkName(p *gpulog.Process, w *gpulog.Work) Kernel {
	var name string
	switch {
	case w.Kind == gpulog.Kernel:
		return KernelName(p.Name(w.Name))
	case w.Kind == gpulog.Graph:
		name = GraphName(w.Graph)
	case w.Kind == gpulog.Copy && w.Direction == gpulog.Memset:
		name = "memset"
	case w.Kind == gpulog.Copy:
		name = "memcpy " + w.Direction.String()
	default:
		return KernelName(kernelname.Type(ParseKey(p.Name(w.Name)).Name))
	}
	return Kernel{name, name}
}

// ResultKernel returns the label of the kernel that a result is about.
func ResultKernel(b *gpulog.Batch, r *gpulog.Result) string {
	if r.Work < 0 {
		return "unknown"
	}
	return WorkName(b.Process, &b.Work[r.Work]).Label
}
