//go:build cgo && linux

package nvml_test

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"

	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func heldBy(pod, id string) pods.Allocation {
	return pods.Allocation{Device: id, User: pods.User{Namespace: "ns", Pod: pod, Container: "main"}}
}

// startHeld starts a rig whose devices are held by some pods. It needs a synctest bubble.
func startHeld(t *testing.T, node *fake.Node, o dcgm.Options, held ...pods.Allocation) *rig {
	list := func(context.Context) ([]pods.Allocation, error) { return held, nil }
	r := start(t, node, fake.Options{Host: host(t), DCGMLabels: o, Allocations: map[string]pods.Source{"kubelet": list}})
	time.Sleep(time.Second)
	return r
}

func TestSharedGPUsUnderDCGMsNames(t *testing.T) {
	held := []pods.Allocation{
		heldBy("a", "GPU-0::0"), heldBy("a", "GPU-0::1"), heldBy("b", "GPU-0::2"), heldBy("idle", "GPU-0::3"),
		heldBy("c", "nvidia1/vgpu0"), heldBy("d", "nvidia1/vgpu1"),
		heldBy("alone", "GPU-2"),
	}
	newNode := func() *fake.Node {
		node := fake.NewNode(3)
		node.GPUs[0].Run(10, 11, 20, 30) // the last is the host's
		node.GPUs[1].Run(98, 99)         // these cannot be looked up
		return node
	}

	synctest.Test(t, func(t *testing.T) {
		r := startHeld(t, newNode(), dcgm.Options{RepeatForPods: true}, held...)
		r.expect("DCGM_FI_DEV_FB_USED", "gpu pod vgpu", values{
			"0  ": 1000, "0 a 0": 20, "0 a 1": 20, "0 b 2": 10, "0 idle 3": 0, "1  ": 1000, "2  ": 1000, "2 alone ": 1000,
		})
		r.expect("DCGM_FI_DEV_GPU_UTIL", "gpu pod vgpu", values{
			"0  ": 57, "0 a 0": 40, "0 a 1": 40, "0 b 2": 20, "0 idle 3": 0, "1  ": 57, "2  ": 57, "2 alone ": 57,
		})
		r.expect("DCGM_FI_DEV_GPU_TEMP", "gpu pod vgpu", values{
			"0 a 0": 61, "0 a 1": 61, "0 b 2": 61, "0 idle 3": 61, "1 c 0": 61, "1 d 1": 61, "2 alone ": 61,
		})
	})
	synctest.Test(t, func(t *testing.T) {
		r := startHeld(t, newNode(), dcgm.Options{}, held...)
		r.expect("DCGM_FI_DEV_FB_USED", "gpu pod vgpu", values{"0 a ": 1000, "1 c ": 1000, "2 alone ": 1000})
	})
}

func TestPodsOnEachComputeInstance(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		node.GPUs[0].Slice(3, 3, 5, 5, 6)
		r := startHeld(t, node, dcgm.Options{}, heldBy("a", "MIG-0"), heldBy("b", "MIG-1"), heldBy("second", "MIG-3"))
		r.expect("DCGM_FI_DEV_FB_USED", "UUID GPU_I_PROFILE GPU_I_ID pod", values{
			"GPU-0 2g.20gb 3 a": 100, "GPU-0 2g.20gb 3 b": 100, "GPU-0 2g.20gb 5 second": 100, "GPU-0 2g.20gb 6 ": 100,
		})
	})
}

func TestTheLabelsOfClaims(t *testing.T) {
	claim := func(pod, uuid, name string, mig pods.MIGDevice) pods.Allocation {
		a := heldBy(pod, uuid)
		a.Claim = &pods.Claim{Name: "c", Namespace: "ns", Driver: "gpu.nvidia.com", Pool: "n1", Device: name, MIG: mig}
		return a
	}
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(2)
		node.GPUs[1].Slice(3, 4, 5)
		node.GPUs[1].GetGpuInstanceByIdFunc = func(id int) (nvml.GpuInstance, nvml.Return) {
			info := nvml.GpuInstanceInfo{ProfileId: 14, Placement: nvml.GpuInstancePlacement{Start: uint32(2 * (id - 3))}}
			getInfo := func() (nvml.GpuInstanceInfo, nvml.Return) { return info, nvml.SUCCESS }
			return &mock.GpuInstance{GetInfoFunc: getInfo}, nvml.SUCCESS
		}
		r := startHeld(t, node, dcgm.Options{},
			claim("dynamic", "", "gpu-0-mig-2g20gb-14-4", pods.MIGDevice{Parent: "GPU-1", Profile: "2g.20gb"}),
			claim("a", "GPU-0", "gpu-0", pods.MIGDevice{}),
			claim("b", "GPU-0", "gpu-0", pods.MIGDevice{}),
			claim("m", "MIG-0", "gpu-1-mig", pods.MIGDevice{UUID: "MIG-0", Parent: "GPU-1", Profile: "2g.20gb"}))
		r.expect("DCGM_FI_DEV_GPU_TEMP", "dra_claim_name dra_claim_namespace dra_driver_name dra_pool_name",
			values{"c ns gpu.nvidia.com n1": 4 * 61, "   ": 61})
		r.expect("DCGM_FI_DEV_GPU_TEMP", "GPU_I_ID pod dra_device_name dra_mig_profile dra_mig_device_uuid", values{
			" a gpu-0  ": 61, " b gpu-0  ": 61,
			"3 m gpu-1-mig 2g.20gb MIG-0": 61, "4    ": 61, "5 dynamic gpu-0-mig-2g20gb-14-4 2g.20gb ": 61,
		})
	})
}

func TestTheLabelsOfPods(t *testing.T) {
	a := heldBy("a", "GPU-0")
	a.Metadata = &pods.Metadata{UID: "u", Labels: map[string]string{
		"app.kubernetes.io/name": "train",
		"a.b":                    "1", "a/b": "2", "a_b": "3", "gpu": "big", "job": "j", "xid": "x", "3d": "y",
	}}
	for _, c := range []struct {
		options      dcgm.Options
		labels, want string
	}{
		{dcgm.Options{}, "pod_uid a_b", " "},
		{dcgm.Options{PodUID: true}, "pod_uid a_b", "u "},
		{dcgm.Options{PodLabels: true}, "pod_uid app_kubernetes_io_name pod_label_3d", " train y"},
		{dcgm.Options{PodLabels: true}, "a_b pod_label_a_b pod_label_a_b_conflict1", "1 2 3"},
		{dcgm.Options{PodLabels: true}, "gpu pod_label_gpu job pod_label_job pod_label_xid", "0 big  j x"},
		{
			dcgm.Options{PodLabels: true, PodLabelKeys: []*regexp.Regexp{regexp.MustCompile(`^app\.`)}},
			"app_kubernetes_io_name a_b", "train ",
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			startHeld(t, fake.NewNode(1), c.options, a).expect("DCGM_FI_DEV_GPU_TEMP", c.labels, values{c.want: 61})
		})
	}
}

func TestChoosingDevices(t *testing.T) {
	for selection, want := range map[string]values{
		"f":       {"0 ": 61, "1 3": 61, "2 ": 61},
		"g":       {"0 ": 61, "1 ": 61, "2 ": 61},
		"i":       {"1 3": 61},
		"g:1-2":   {"1 ": 61, "2 ": 61},
		"g:0,2+i": {"0 ": 61, "1 3": 61, "2 ": 61},
	} {
		synctest.Test(t, func(t *testing.T) {
			var o dcgm.Options
			testkit.Check(t, o.Devices.Set(selection))
			node := fake.NewNode(3)
			node.GPUs[1].Slice(3)
			startHeld(t, node, o).expect("DCGM_FI_DEV_GPU_TEMP", "gpu GPU_I_ID", want)
		})
	}
	for _, wrong := range []string{"", "x", "f+g", "g:", "g:2-1", "g:a", "i:0"} {
		testkit.Equal(t, "an error for "+wrong, new(dcgm.Selection).Set(wrong) != nil, true)
	}
}

// Each label of each series in the Samples is on ours too, for a whole GPU or for an instance.
func TestTheLabelsOfRealScrapes(t *testing.T) {
	node := fake.NewNode(2)
	node.GPUs[1].Slice(3)
	r := start(t, node, fake.Options{DCGMLabels: dcgm.Options{Hostname: "node"}})
	var ours strings.Builder
	testkit.Check(t, scrape.WriteText(&ours, testkit.Must(r.Gather())(t)))

	namesIn := func(line string) []string { return regexp.MustCompile(`\w+="`).FindAllString(line, -1) }
	series := regexp.MustCompile(`(?m)^DCGM_\w+{.*$`)
	compared := 0
	for _, path := range testkit.Samples(t, "dcgm-scrapes/*") {
		for _, theirs := range series.FindAllString(testkit.ReadFile(t, path), -1) {
			name, _, _ := strings.Cut(theirs, "{")
			candidates := regexp.MustCompile(`(?m)^`+name+`{.*$`).FindAllString(ours.String(), -1)
			hasAll := func(line string) bool {
				lacks := func(label string) bool { return !slices.Contains(namesIn(line), label) }
				return !slices.ContainsFunc(namesIn(theirs), lacks)
			}
			if len(candidates) > 0 { // the mocks lack some readings
				compared++
				testkit.Equal(t, theirs, slices.ContainsFunc(candidates, hasAll), true)
			}
		}
	}
	testkit.Equal(t, "some were compared", compared > 20, true)
}
