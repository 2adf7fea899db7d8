//go:build cgo && linux

package nvml_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// host returns a /proc in which 10 and 11 are in pod "a", 20 in pod "b", and 30 in a Slurm job.
func host(t *testing.T) pods.Host {
	const podA = "aaaaaaaa-0000-0000-0000-000000000000"
	const podB = "bbbbbbbb-0000-0000-0000-000000000000"
	h := pods.Host{Proc: t.TempDir(), PodLogs: t.TempDir()}
	testkit.Check(t, os.Mkdir(h.PodLogs+"/ns_a_"+podA, 0o755))
	testkit.Check(t, os.Mkdir(h.PodLogs+"/ns_b_"+podB, 0o755))

	for pid, cgroup := range map[string]string{
		"10": "0::/kubepods/pod" + podA + "/1",
		"11": "0::/kubepods/pod" + podA + "/2",
		"20": "0::/kubepods.slice/kubepods-pod" + strings.ReplaceAll(podB, "-", "_") + ".slice/x.scope",
		"30": "0::/system.slice/slurmstepd.scope/job_77/step_0",
	} {
		dir := filepath.Join(h.Proc, pid)
		testkit.Check(t, os.Mkdir(dir, 0o755))
		testkit.Check(t, os.WriteFile(dir+"/cgroup", []byte(cgroup), 0o644))
		testkit.Check(t, os.WriteFile(dir+"/cmdline", []byte("python\x00train.py\x00"), 0o644))
	}
	return h
}

// resourceSlices returns those of an API server for which the DRA device node/gpu-9 is GPU-4.
func resourceSlices(t *testing.T) *pods.Slices {
	const list = `{"items": [{"spec": {
		"pool": {"name": "node"},
		"devices": [{"name": "gpu-9", "attributes": {"uuid": {"string": "GPU-4"}}}]}}]}`
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Contains(t, r.FormValue("fieldSelector"), "spec.nodeName=node")
		_, _ = w.Write([]byte(list))
	}))
	t.Cleanup(api.Close)
	return &pods.Slices{API: &pods.API{Server: api.URL, Node: "node", Client: api.Client()}}
}

// kubelet has a pod for each way in which a device can be named.
func kubelet(t *testing.T) pods.Kubelet {
	claim := &podresources.DynamicResource{ClaimResources: []*podresources.ClaimResource{
		{DriverName: "gpu.nvidia.com", PoolName: "node", DeviceName: "gpu-9"},
		{DriverName: "nic.example"},
	}}
	withClaim := &podresources.PodResources{Name: "dra", Namespace: "ns", Containers: []*podresources.ContainerResources{
		{DynamicResources: []*podresources.DynamicResource{claim}},
	}}
	socket := fake.Kubelet(t,
		withClaim,
		fake.Pod("whole", "nvidia.com/gpu", "GPU-0"),
		fake.Pod("a", "nvidia.com/gpu.shared", "GPU-1::0", "GPU-1::1"),
		fake.Pod("b", "nvidia.com/gpu", "GPU-1::2"),
		fake.Pod("mig", "nvidia.com/mig-2g.20gb", "MIG-0"),
		fake.Pod("gke-mig", "nvidia.com/gpu", "nvidia5/gi5/vgpu1"),
		fake.Pod("gke", "nvidia.com/gpu", "nvidia4"),
		fake.Pod("stray", "nvidia.com/gpu", "GPU-99"),
		fake.Pod("nic", "nvidia.com/rdma", "x"),
	)
	return pods.Kubelet{Socket: socket, Slices: resourceSlices(t)}
}

func TestWhoUsesWhat(t *testing.T) {
	node := fake.NewNode(8)
	node.GPUs[2].Slice(3, 3, 5)
	node.GPUs[1].Run(10, 11, 20)
	node.GPUs[5].Run(30, 99)
	jobs := filepath.Dir(testkit.File(t, "5", "\ufeff77\r\n\r\n78\r\n"))
	r := start(t, node, fake.Options{
		Host: host(t),
		Allocations: map[string]pods.Source{
			"kubelet": kubelet(t).List,
			"jobs":    pods.Jobs(jobs).List,
			"broken":  pods.Kubelet{Socket: jobs + "/none"}.List,
		},
	})
	testkit.Eventually(t, "the sources", func() bool { return len(r.by("gpu_exporter_attribution_up", "source")) == 3 })

	r.expect("gpu_exporter_attribution_up", "source", values{"kubelet": 1, "jobs": 1, "broken": 0})
	r.expect("gpu_exporter_attribution_unmatched", "", values{"": 1})
	r.expect("gpu_device_allocation_info", "uuid pod hpc_job", values{
		"GPU-0 whole ": 1, "GPU-1 a ": 1, "GPU-1 b ": 1, "MIG-0 mig ": 1, "MIG-2 gke-mig ": 1,
		"GPU-3 gke ": 1, "GPU-4 dra ": 1, "GPU-5  77": 1, "GPU-5  78": 1,
	})
	r.expect("gpu_device_memory_capacity_bytes", "", values{"": (7*81920 + 2*20480) << 20}) // nothing counts twice
	r.expect("gpu_device_process_memory_bytes", "gpu workload pod hpc_job", values{
		"1 train.py a ": 20 << 20, "1 train.py b ": 10 << 20, "5 train.py  77": 10 << 20, "5 unknown  ": 10 << 20,
	})
}
