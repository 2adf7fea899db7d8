package gpulog

// GraphKernel says that a graph has so many nodes of one kernel. A graph's whole list comes at its first launch, and
// again about every 30 seconds while it is in use.
type GraphKernel struct {
	Graph uint32
	Name  uint32 `gpulog:"name"`
	Nodes uint32
	_     uint32
}

var graphKernelRules = rules[GraphKernel]{valid: (*GraphKernel).valid, fold: foldGraphKernels, pooled: true}

func (g *GraphKernel) valid(*Process) bool { return g.Graph != 0 && g.Name < MaxNames }

// foldGraphKernels keeps the last record of each kernel of each graph, while there is room for detail.
func foldGraphKernels(t *totals, records []GraphKernel, _ *Process) {
	latest := indexOf[GraphKernel](t, &t.GraphKernels)
	for _, g := range records {
		key := GraphKernel{Graph: g.Graph, Name: t.from.name(g.Name)}
		if latest.find(key) == nil && t.room.left < forBuckets {
			t.room.shed++
			continue
		}
		latest.at(key, key).Nodes = g.Nodes
	}
}
