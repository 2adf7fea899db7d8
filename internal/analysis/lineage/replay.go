package lineage

import "github.com/gpuexporter/gpu-exporter/gpulog"

// Replay identifies one launch of a graph, within a process.
type Replay struct {
	Graph, Correlation uint32
}

// ReplayOf returns the launch of a graph that w is, or is a node of.
func ReplayOf(w *gpulog.Work) Replay {
	return Replay{Graph: w.Graph, Correlation: w.Correlation}
}

// IsNode reports whether w's parent is a graph's launch, and not a region.
func IsNode(w *gpulog.Work) bool { return w.Graph != 0 && w.Kind != gpulog.Graph }

// ContinuesReplay reports whether w only lengthens a graph's launch that an earlier batch began.
func ContinuesReplay(w *gpulog.Work) bool { return w.Kind == gpulog.Graph && w.Count == 0 }
