//go:build cgo && linux

package scale

import (
	"fmt"
	"testing"
	"time"
)

// The jobs of the chart's PodMonitors, as the Prometheus Operator names them.
const (
	nodeJob    = "gpu-exporter/gpu-exporter"
	sidecarJob = "gpu-exporter/gpu-exporter-sidecars"
)

const (
	scrapeInterval = 15 * time.Second // the chart's
	nodeAge        = 30 * day
)

// fleet says which series there are at any time. All of its times count from now, so that each run has the same.
type fleet struct {
	now   time.Time
	nodes []*source
	slots []*slot
}

// source is a shape that a target shows for some time, under other names.
type source struct {
	shape
	target   map[string]string // the labels that Prometheus adds
	isPart   bool              // of a target that has another source too
	from, to time.Time
	place
}

// slot is the GPUs that one pod after another holds.
type slot struct {
	group      *group
	node       *source
	sidecar    shape
	allocation shape // the node's series that name the pod
	firstGPU   int
	index      int // among the group's slots
	peers      int // the slots in its workload
}

func newFleet(t testing.TB, gpus int, now time.Time) *fleet {
	f := &fleet{now: now}
	ofNode := ownFamilies(t, "--no-drain")
	ofSidecar := ownFamilies(t, "--sidecar")
	for _, g := range groups {
		var sidecar shape
		if g.program != nil {
			sidecar = g.program.shape(t).with(ofSidecar)
		}
		f.add(g, g.nodes(gpus), g.nodeShape(t).with(ofNode), sidecar)
	}
	return f
}

func (f *fleet) add(g *group, nodes int, nodeShape, sidecar shape) {
	peers := nodes * len(g.firstGPUs())
	if g.podsInWorkload > 0 {
		peers = min(peers, g.podsInWorkload)
	}

	index := 0
	for n := range nodes {
		name := nodeName(g.workload, n)
		node := &source{
			shape:  nodeShape.ofPod(""),
			target: map[string]string{"job": nodeJob, "endpoint": "metrics", "instance": name},
			from:   f.now.Add(-nodeAge),
			to:     f.now.Add(nodeAge),
			place:  place{node: name, workload: g.workload},
		}
		f.nodes = append(f.nodes, node)
		for _, first := range g.firstGPUs() {
			f.slots = append(f.slots, &slot{
				group: g, node: node, sidecar: sidecar, allocation: nodeShape.ofPod(placeholder(first)),
				firstGPU: first, index: index, peers: peers,
			})
			index++
		}
	}
}

func nodeName(pool string, n int) string { return fmt.Sprintf("gpu-%s-%04d", pool, n) }

// sources returns those that are there at any time from one to another.
func (f *fleet) sources(from, to time.Time) []*source {
	all := append([]*source{}, f.nodes...)
	for _, s := range f.slots {
		first := f.now.Add(-nodeAge - s.phase())
		for run := int(from.Sub(first) / s.group.life); run <= int(to.Sub(first)/s.group.life); run++ {
			all = append(all, s.pod(run, first.Add(time.Duration(run)*s.group.life))...)
		}
	}
	return all
}

// podsAnHour returns how many start in an hour, on average.
func (f *fleet) podsAnHour() (pods float64) {
	for _, s := range f.slots {
		pods += 1 / s.group.life.Hours()
	}
	return pods
}

// phase spreads the starts of pods over their life. Those of one job start together.
func (s *slot) phase() time.Duration {
	starter := s.index
	if s.group.program.gpus > 1 {
		starter = s.index / s.peers
	}
	return time.Duration(hash(s.group.workload, starter) % uint64(s.group.life))
}

// pod returns the sources of one of the slot's pods: its sidecar, and its part of the node's series.
func (s *slot) pod(run int, from time.Time) []*source {
	g := s.group
	id := hash(g.workload, s.index, run)
	where := place{
		node:      s.node.node,
		firstGPU:  s.firstGPU,
		workload:  s.workload(run),
		pod:       fmt.Sprintf("%s-%010x", s.workload(run), id>>24),
		run:       run,
		firstRank: s.index % s.peers * g.program.gpus,
		ranks:     s.peers * g.program.gpus,
	}
	target := map[string]string{
		"job": sidecarJob, "endpoint": "gpu-exporter", "container": "gpu-exporter",
		"namespace": g.namespace, "pod": where.pod,
		"instance": fmt.Sprintf("10.%d.%d.%d:9402", byte(id>>16), byte(id>>8), byte(id)),
	}

	to := from.Add(g.life)
	onNode := place{node: where.node, pod: where.pod}
	return []*source{
		{shape: s.sidecar, target: target, from: from, to: to, place: where},
		{shape: s.allocation, target: s.node.target, isPart: true, from: from, to: to, place: onNode},
	}
}

func (s *slot) workload(run int) string {
	name := s.group.workload
	if s.group.podsInWorkload > 0 {
		name += fmt.Sprint("-", s.index/s.peers)
	}
	if s.group.renamed {
		name += fmt.Sprint("-", run)
	}
	return name
}
