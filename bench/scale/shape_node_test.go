//go:build cgo && linux

package scale

import (
	"fmt"
	"os"
	"testing"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const gpusInNode = 8

// placeholder is the name, in a node's shape, of the pod whose first GPU is given.
func placeholder(gpu int) string { return fmt.Sprint("pod-", gpu) }

// nodeShape reads a mock node that is full of a group's pods.
func (g *group) nodeShape(t testing.TB) shape {
	node := fake.NewNode(gpusInNode)
	for _, gpu := range node.GPUs {
		addReadings(gpu)
		gpu.Busy.Store(g.busy)
		if g.seesProcesses {
			gpu.Run(uint32(os.Getpid()))
		}
	}
	metrics := fake.Monitor(t, node, fake.Options{Kubelet: fake.Kubelet(t, g.allocations()...)})
	for gpu, xid := range g.xids {
		node.XID(gpu, xid)
	}

	var s shape
	testkit.Eventually(t, "the node's second readings, and its XIDs", func() bool {
		s.families = testkit.Must(metrics.Gather())(t)
		scraped := totals.New(s.families)
		usage, _ := scraped.Sum("gpu_usage_seconds_total")
		xids, _ := scraped.Sum("gpu_device_xid_errors_total")
		s.seconds = usage / gpusInNode
		return s.seconds > 3*fake.Interval.Seconds() && int(xids) == len(g.xids)
	})
	return s
}

// addReadings adds those that an H100 has and the mock lacks.
func addReadings(gpu *fake.GPU) {
	gives := func(n int) func() (int, nvml.Return) {
		return func() (int, nvml.Return) { return n, nvml.SUCCESS }
	}
	idleEngine := func() (uint32, uint32, nvml.Return) { return 0, 0, nvml.SUCCESS }

	gpu.GetMaxClockInfoFunc = gpu.GetClockInfoFunc
	gpu.GetCurrPcieLinkGenerationFunc = gives(5)
	gpu.GetCurrPcieLinkWidthFunc = gives(16)
	gpu.GetMaxPcieLinkWidthFunc = gives(16)
	gpu.GetEncoderUtilizationFunc = idleEngine
	gpu.GetDecoderUtilizationFunc = idleEngine
	gpu.GetPerformanceStateFunc = func() (nvml.Pstates, nvml.Return) { return nvml.PSTATE_0, nvml.SUCCESS }
}

func (g *group) allocations() []*podresources.PodResources {
	var pods []*podresources.PodResources
	for _, first := range g.firstGPUs() {
		var ids []string
		for gpu := range g.program.gpus {
			ids = append(ids, fmt.Sprint("GPU-", first+gpu))
		}
		pod := fake.Pod(placeholder(first), "nvidia.com/gpu", ids...)
		pod.Namespace = g.namespace
		pods = append(pods, pod)
	}
	return pods
}
