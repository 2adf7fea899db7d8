package waste

import (
	"fmt"
	"io"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// busyNode has 8 GPUs that are half busy, and shared by some pods in all.
func busyNode(b *testing.B, owners int) *node {
	n := newNode(b, Options{})
	for i := range 8 {
		g := newGPU(fmt.Sprint("GPU-", i))
		for filler := range 70 { // a real GPU has as many readings, and they are copied
			g.Values[fmt.Sprint(filler)] = 0
		}
		g.Values[graphics] = 0.5
		g.Values["pipe_active_ratio/tensor"] = 0.2
		g.Values["clock_hertz/sm"] = 1e9
		g.Values["clock_max_hertz/sm"] = 2e9
		n.gpus = append(n.gpus, g)
	}
	for i := range owners {
		name := fmt.Sprint("pod-", i)
		g := &n.gpus[i%8]
		n.held = append(n.held, pod(name, fmt.Sprint(g.UUID, "::", i)))
		g.Usage = append(g.Usage, process(pods.Owner{Namespace: name, Pod: name}, 0.01))
	}
	n.reportAll()
	return n
}

func (n *node) reportAll() {
	for i := range n.gpus {
		n.report(&n.gpus[i])
	}
}

func BenchmarkEightGPUs(b *testing.B) {
	for _, owners := range []int{8, DefaultMaxOwners} {
		b.Run(fmt.Sprint("interval/owners=", owners), func(b *testing.B) {
			n := busyNode(b, owners)
			for b.Loop() {
				n.reportAll()
			}
		})
		b.Run(fmt.Sprint("scrape/owners=", owners), func(b *testing.B) {
			n := busyNode(b, owners)
			for b.Loop() {
				testkit.Check(b, scrape.WriteText(io.Discard, testkit.Must(n.registry.Gather())(b)))
			}
		})
	}
}
