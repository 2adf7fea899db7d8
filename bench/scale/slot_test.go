//go:build cgo && linux

package scale

import (
	"fmt"
	"time"
)

// slot is the GPUs that one pod after another holds.
type slot struct {
	group      *group
	node       *source
	sidecar    shape
	allocation shape // the node's series that name the pod
	firstGPU   int
	life       time.Duration
	index      int // among the group's slots
	peers      int // the slots in its workload
}

// phase spreads the starts of pods over their life. Those of one job start together.
func (s *slot) phase() time.Duration {
	starter := s.index
	if s.group.program.gpus > 1 {
		starter = s.index / s.peers
	}
	return time.Duration(hash(s.group.workload, starter) % uint64(s.life))
}

// pod returns the sources of one of the slot's pods: its part of the node's series, and its sidecar.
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

	to := from.Add(s.life)
	onNode := place{node: where.node, pod: where.pod}
	sources := []*source{{shape: s.allocation, target: s.node.target, isPart: true, from: from, to: to, place: onNode}}
	if g.program != noSidecar {
		sources = append(sources, &source{shape: s.sidecar, target: target, from: from, to: to, place: where})
	}
	return sources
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
