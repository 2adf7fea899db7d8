package pprof

import (
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/stacks"
)

// idlePrefix starts the name of a leaf that is a reason for idle time.
const idlePrefix = "idle: "

// leaf is what a device did, in one process's ids: a kernel, a copy, a graph, or nothing.
type leaf struct {
	name, graph uint32
	kind        gpulog.WorkKind
	direction   gpulog.Direction
	sampleType  uint8
	reason      gpulog.IdleReason
}

// leafOfWork makes no difference between a kernel in a graph and the same kernel outside it.
func leafOfWork(gain stacks.Gain) leaf {
	l := leaf{sampleType: gpuTime, kind: gain.Kind, name: gain.Name, direction: gain.Direction}
	if gain.Kind == gpulog.Graph {
		l.graph = gain.Graph
	}
	return l
}

func leafOfIdleTime(reason gpulog.IdleReason) leaf { return leaf{sampleType: idleTime, reason: reason} }

func (l leaf) work() *gpulog.Work {
	return &gpulog.Work{Kind: l.kind, Name: l.name, Graph: l.graph, Direction: l.direction}
}

func (l leaf) symbol(p *gpulog.Process) symbol {
	switch {
	case l.sampleType == idleTime:
		return symbol{name: idlePrefix + l.reason.String()}
	case l.kind == gpulog.Kernel:
		return nativeSymbol(p.Name(l.name), "")
	default:
		return symbol{name: kernelname.OfWork(p, l.work()).Label}
	}
}

func (l leaf) class(classes *kernelclass.Table) string {
	if l.sampleType == idleTime {
		return ""
	}
	return classes.Of(l.work()).String()
}

func (l leaf) kernelClass(classes *kernelclass.Table) string {
	if l.sampleType == idleTime || l.kind != gpulog.Kernel {
		return ""
	}
	return classes.FineOf(l.name).String()
}
