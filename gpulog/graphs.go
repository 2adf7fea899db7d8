package gpulog

import (
	"github.com/gpuexporter/gpu-exporter/internal/quota"
	"github.com/gpuexporter/gpu-exporter/internal/recent"
)

// graphs puts graph launches together from their nodes, so that a launch counts once whether it was timed as a whole or
// node by node. The nodes of one launch may come in several batches.
type graphs struct {
	launches recent.Map[launchKey, *graphLaunch]
	// A node from before this time may be of a launch that was forgotten for want of memory.
	forgottenUntil int64
}

const (
	launchBytes = 128 + mapEntryBytes
	// leastLaunches are remembered even with no memory, since a launch that is forgotten too soon counts twice.
	leastLaunches = 256
)

type launchKey struct{ graph, correlation uint32 }

type graphLaunch struct {
	Work           // spans all of the nodes so far
	reported int64 // nanoseconds of it that earlier batches had
	inBatch  bool  // the present batch has a node of it
}

// derive appends a record for each launch that has nodes in work. If earlier batches had some of them, the record has
// no count and holds only the time that they did not cover.
func (g *graphs) derive(work []Work) []Work {
	var inBatch []*graphLaunch
	var launch *graphLaunch
	for i := range work {
		node := &work[i]
		if !node.isGraphNode() {
			continue
		}

		sameAsLast := launch != nil && launch.launchKey() == node.launchKey()
		if !sameAsLast {
			launch = g.launchOf(node)
		}
		if !launch.inBatch {
			launch.inBatch = true
			inBatch = append(inBatch, launch)
			g.launches.Put(node.launchKey(), launch)
		}
		launch.cover(node)
	}

	for _, launch := range inBatch {
		work = append(work, launch.report())
	}
	return work
}

func (w *Work) isGraphNode() bool { return w.Graph != 0 && w.Kind != Graph && w.Flags&Folded == 0 }

func (w *Work) launchKey() launchKey { return launchKey{graph: w.Graph, correlation: w.Correlation} }

// launchOf returns the launch that a node belongs to, which may be new.
func (g *graphs) launchOf(node *Work) *graphLaunch {
	if launch := g.launches.Get(node.launchKey()); launch != nil {
		return launch
	}

	if g.launches.Bytes == nil {
		g.countMemory()
	}
	if node.Start < g.forgottenUntil && node.Flags&Untimed == 0 {
		quota.Shed(quota.Processes, 1)
	}

	launch := &graphLaunch{Work: node.GraphLaunch()}
	launch.Count = 1
	launch.Flags = Derived | (node.Flags & Untimed)
	if node.Flags&SampledNode == 0 {
		launch.Flags |= Split
	}
	return launch
}

func (g *graphs) countMemory() {
	g.launches = recent.Map[launchKey, *graphLaunch]{
		Use:   quota.Processes,
		Bytes: recent.Each[*graphLaunch](launchBytes),
		Least: leastLaunches,
		Early: func(l *graphLaunch) { g.forgottenUntil = max(g.forgottenUntil, l.End) },
	}
}

// GraphLaunch returns what a node's record tells of its graph's launch. It has only the node's own times.
// The launch's own record follows those of its nodes.
func (w *Work) GraphLaunch() Work {
	return Work{
		Kind:        Graph,
		Start:       w.Start,
		End:         w.End,
		Region:      w.Region,
		Graph:       w.Graph,
		Correlation: w.Correlation,
		Context:     w.Context,
		Stream:      w.Stream,
		Device:      w.Device,
	}
}

// cover stretches the launch over one of its nodes.
func (l *graphLaunch) cover(node *Work) {
	switch {
	case node.Flags&Untimed != 0:
	case l.Flags&Untimed != 0:
		l.Flags &^= Untimed
		l.Start = node.Start
		l.End = node.End
	default:
		l.Start = min(l.Start, node.Start)
		l.End = max(l.End, node.End)
	}
}

// report returns what the launch has gained since it was last reported.
func (l *graphLaunch) report() Work {
	gained := l.Work
	gained.Start += l.reported

	l.reported = l.Duration()
	l.Count = 0
	l.inBatch = false
	return gained
}
