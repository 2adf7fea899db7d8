package graphsplit

import (
	"math"
	"time"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelclass"
)

// graph is what is known of one graph. Its times are in nanoseconds.
type graph struct {
	id         uint32
	total      float64 // of all its launches
	unreported float64 // the part of that which Recent has not had
	traced     float64 // of the launches whose nodes were sampled, from the first node's start to the last one's end

	kernels     []*kernel // in the order in which they were first seen; copies count as kernels
	byNode      map[Node]*kernel
	kernelNodes uint64 // that were sampled, timed or not, without copies

	usedAt, fadedAt int64
	listedIn        uint64 // the last batch that had its list of kernels
	bytes           int
}

// Node is what the nodes that count as one kernel have in common: only a label and a class, or for a splitter from
// [NewByStack] all but those.
type Node struct {
	Label     string
	Stack     uint32 // that was captured
	Name      uint32 // of a kernel
	Kind      gpulog.WorkKind
	Direction gpulog.Direction // of a copy
	Class     kernelclass.Fine
}

// kernel is the nodes of one graph that count as one.
type kernel struct {
	Node
	listed     uint32 // how many the graph's list has
	timedNodes float64
	samples    [periods]samples
}

// period says which samples divide some time.
type period int

const (
	ever   period = iota
	recent        // the older a sample is, the less it counts
	periods
)

// halfLife is the age at which a recent sample counts half.
const halfLife = time.Minute

// samples adds up the sampled nodes of a period.
type samples struct {
	nanoseconds  float64
	untimedNodes float64
}

func (k *kernel) add(node *gpulog.Work) {
	untimed := float64(node.UntimedLaunches())
	k.timedNodes += float64(node.Count) - untimed
	for p := range k.samples {
		k.samples[p].nanoseconds += float64(node.Duration())
		k.samples[p].untimedNodes += untimed
	}
}

// weight returns the time of the kernel's sampled nodes. An untimed one counts as a mean one, or else a launch that
// was timed only in part would favour the kernels that come first.
func (k *kernel) weight(p period) float64 {
	if k.timedNodes == 0 {
		return 0
	}
	mean := k.samples[ever].nanoseconds / k.timedNodes
	return k.samples[p].nanoseconds + k.samples[p].untimedNodes*mean
}

// fade ages the recent samples, when a new one comes.
func (g *graph) fade(now int64) {
	if now == g.fadedAt {
		return
	}
	// With a floor, samples do not vanish, since the new ones may be of only some of the kernels.
	const mostHalvings = 20
	factor := math.Exp2(-min(float64(now-g.fadedAt)/float64(halfLife), mostHalvings))
	g.fadedAt = now
	for _, k := range g.kernels {
		k.samples[recent].nanoseconds *= factor
		k.samples[recent].untimedNodes *= factor
	}
}

func (g *graph) clearList() {
	for _, k := range g.kernels {
		k.listed = 0
	}
}

// isSampled reports whether the samples stand for a whole launch: they have as many nodes as the graph's list, and a
// time for each of their kernels.
func (g *graph) isSampled() bool {
	var listed uint64
	var nanoseconds float64
	for _, k := range g.kernels {
		if k.timedNodes == 0 && k.samples[ever].untimedNodes > 0 {
			return false
		}
		listed += uint64(k.listed)
		nanoseconds += k.samples[ever].nanoseconds
	}
	return nanoseconds > 0 && g.kernelNodes >= listed
}

// shareOfKernels returns the share of the graph's time that is its kernels'.
//
// The short gaps between nodes count with them, since tracing widens those gaps, and so cannot tell their real length.
// But a graph that mostly waits, as for a host function or an event, keeps that time as its own.
func (g *graph) shareOfKernels() float64 {
	var inNodes float64
	for _, k := range g.kernels {
		inNodes += k.samples[ever].nanoseconds
	}
	if inNodes < g.traced/2 {
		return inNodes / g.traced
	}
	return 1
}
