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

// ParentOfNode returns what a node's record tells of its graph's launch. It has only the node's own times. The
// launch's record follows those of its nodes.
func ParentOfNode(node *gpulog.Work) gpulog.Work {
	return gpulog.Work{
		Kind:        gpulog.Graph,
		Start:       node.Start,
		End:         node.End,
		Region:      node.Region,
		Graph:       node.Graph,
		Correlation: node.Correlation,
		Context:     node.Context,
		Stream:      node.Stream,
		Device:      node.Device,
	}
}
