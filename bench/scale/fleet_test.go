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
				firstGPU: first, life: g.life, index: index, peers: peers,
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
		for run := int(from.Sub(first) / s.life); run <= int(to.Sub(first)/s.life); run++ {
			all = append(all, s.pod(run, first.Add(time.Duration(run)*s.life))...)
		}
	}
	return all
}

// podsAnHour returns how many start in an hour, on average.
func (f *fleet) podsAnHour() (pods float64) {
	for _, s := range f.slots {
		pods += 1 / s.life.Hours()
	}
	return pods
}

// shortenLives makes pods come and go so many times as often.
func (f *fleet) shortenLives(factor int) {
	for _, s := range f.slots {
		s.life /= time.Duration(factor)
	}
}

// targetCount returns how many exporters there are at any time.
func (f *fleet) targetCount() int {
	count := len(f.nodes)
	for _, s := range f.slots {
		if s.group.program != noSidecar {
			count++
		}
	}
	return count
}
