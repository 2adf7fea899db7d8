package gpulog

// graphs puts graph launches together from their nodes, so that a launch counts once whether it
// was timed as a whole or node by node.
type graphs struct {
	// The nodes of a launch may come in several batches. Two generations bound the memory.
	recent, older map[uint64]*graphLaunch
}

type graphLaunch struct {
	Work     // spans all of the nodes so far
	reported int64
	pending  bool
}

const graphGeneration = 4096

// derive appends a record for each launch that has nodes in work. If earlier batches had some of
// them, the record has no count and holds only the time that they did not cover.
func (g *graphs) derive(work []Work) []Work {
	var touched []*graphLaunch
	var l *graphLaunch
	for i := range work {
		w := &work[i]
		if w.Graph == 0 || w.Kind == Graph || w.Flags&Folded != 0 {
			continue
		}
		if l == nil || l.Correlation != w.Correlation || l.Graph != w.Graph {
			l = g.launch(w)
		}
		if w.Flags&Untimed == 0 {
			if l.Flags&Untimed != 0 {
				l.Start, l.End, l.Flags = w.Start, w.End, l.Flags&^Untimed
			}
			l.Start, l.End = min(l.Start, w.Start), max(l.End, w.End)
		}
		if !l.pending {
			l.pending, touched = true, append(touched, l)
		}
	}
	for _, l := range touched {
		w := l.Work
		w.Start += l.reported
		work = append(work, w)
		l.reported, l.Count, l.pending = l.Duration(), 0, false
	}
	return work
}

func (g *graphs) launch(node *Work) *graphLaunch {
	key := uint64(node.Graph)<<32 | uint64(node.Correlation)
	if l := g.recent[key]; l != nil {
		return l
	}
	l := g.older[key]
	if l == nil {
		l = &graphLaunch{Work: Work{
			Kind: Graph, Flags: Derived | Split, Count: 1, Start: node.Start, End: node.End, Region: node.Region,
			Graph: node.Graph, Correlation: node.Correlation, Context: node.Context, Stream: node.Stream, Device: node.Device,
		}}
		if node.Flags&Sampled != 0 {
			l.Flags = Derived
		}
		l.Flags |= node.Flags & Untimed
	}
	if g.recent == nil || len(g.recent) >= graphGeneration {
		g.recent, g.older = map[uint64]*graphLaunch{}, g.recent
	}
	g.recent[key] = l
	return l
}
