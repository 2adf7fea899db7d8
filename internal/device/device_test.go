//go:build cgo && linux

package device_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/testutil"
	podresources "k8s.io/kubelet/pkg/apis/podresources/v1"

	"github.com/gpuexporter/gpu-exporter/internal/device"
	"github.com/gpuexporter/gpu-exporter/internal/device/dcgm"
	"github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

type rig struct {
	*prometheus.Registry
	t    *testing.T
	said testkit.Buffer
}

// start reads a node, with both sets of names, until the test ends.
func start(t *testing.T, node *fake.Node, o device.Options, labels dcgm.Options, sources map[string]pods.Source) *rig {
	r := &rig{Registry: prometheus.NewRegistry(), t: t}
	set := testkit.Must(dcgm.Parse(strings.NewReader(dcgm.Defaults + "DCGM_EXP_XID_ERRORS_TOTAL,counter,\nDCGM_FI_DEV_BOARD_POWER_WATTS,gauge,\n")))(t)
	o.Library, o.Interval, o.Also, o.Log = node, 200*time.Millisecond, set.Needs, slog.New(slog.NewTextHandler(&r.said, nil))
	ctx, stop := context.WithCancel(context.Background())
	m, w, done := device.New(o), pods.Watch(ctx, sources, o.Interval, o.Log), make(chan struct{})
	labels.XIDWindow = 5 * time.Minute
	r.MustRegister(device.Collector(m, w), dcgm.NewCollector(set, m, w, labels))
	go func() { m.Run(ctx); close(done) }()
	t.Cleanup(func() { stop(); <-done })
	<-m.Settled()
	return r
}

func (r *rig) by(family string, labels ...string) map[string]float64 {
	return view.NewTotals(testkit.Must(r.Gather())(r.t)).By(family, labels...)
}

func (r *rig) expect(family string, labels string, want map[string]float64) {
	r.t.Helper()
	testkit.Equal(r.t, family, r.by(family, strings.Fields(labels)...), want, cmpopts.EquateApprox(1e-9, 0))
}

type values = map[string]float64

func TestUnitsUnderBothNames(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := start(t, fake.NewNode(8), device.Options{}, dcgm.Options{Hostname: "node"}, nil)
		r.expect("gpu_device_sm_active_ratio", "", values{}) // it takes two samples
		time.Sleep(1100 * time.Millisecond)
		for family, want := range (values{
			"gpu_device_up": 1, "gpu_device_xid_errors_total": 0, "gpu_device_utilization_ratio": 0.57, "DCGM_FI_DEV_GPU_UTIL": 57,
			"gpu_device_power_watts": 123.456, "DCGM_FI_DEV_POWER_USAGE": 123.456, "DCGM_FI_DEV_BOARD_POWER_WATTS": 123.456,
			"gpu_device_energy_joules_total": 123, "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION": 123000,
			"gpu_device_memory_used_bytes": 1000<<20 + 7, "DCGM_FI_DEV_FB_USED": 1000, "DCGM_FI_DEV_FB_FREE": 80919,
			"gpu_device_clock_hertz": 3 * 1980e6, "DCGM_FI_DEV_SM_CLOCK": 1980, "gpu_device_throttled": 1,
			"gpu_device_sm_active_ratio": 0.25, "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE": 0.25, "DCGM_FI_PROF_PCIE_TX_BYTES": 25 << 20,
			"gpu_device_nvlink_bytes_total": 2000 << 10, "DCGM_FI_DEV_NVLINK_BANDWIDTH_TOTAL": 2,
		}) {
			r.expect(family, "", values{"": 8 * want})
		}
		r.expect("gpu_device_fan_speed_ratio", "", values{})
		r.expect("DCGM_FI_DEV_MEMORY_TEMP", "", values{})
		labels := r.by("DCGM_FI_DEV_GPU_TEMP", "gpu", "UUID", "device", "pci_bus_id", "modelName", "Hostname", "hostname", "DCGM_FI_DRIVER_VERSION")
		testkit.Equal(t, "labels", labels["1 GPU-1 nvidia1 00000000:1B:00.0 NVIDIA H100 node node 580.1"], 61)
		for _, problem := range testkit.Must(testutil.GatherAndLint(r))(t) {
			if !strings.HasPrefix(problem.Metric, "DCGM") {
				t.Error(problem)
			}
		}
	})
}

func TestOneBadGPUSpoilsNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(4)
		r := start(t, node, device.Options{}, dcgm.Options{}, nil)
		node.GPUs[1].Hung.Store(true)
		node.GPUs[2].Lost.Store(true)
		node.GPUs[3].Busy.Store(1 << 30)
		time.Sleep(2*time.Minute + 100*time.Millisecond)
		r.expect("gpu_device_up", "uuid", values{"GPU-0": 1, "GPU-1": 0, "GPU-2": 0, "GPU-3": 1})
		r.expect("DCGM_FI_DEV_GPU_TEMP", "gpu", values{"0": 61, "3": 61})
		r.expect("gpu_device_utilization_ratio", "gpu", values{"0": 0.57})
		testkit.Equal(t, "impossible values", r.by("gpu_device_readings_dropped_total", "gpu", "reason")["3 impossible"], 600)
		node.GPUs[1].Hung.Store(false)
		time.Sleep(2*time.Minute + 50*time.Millisecond)
		r.expect("gpu_device_up", "uuid", values{"GPU-0": 1, "GPU-1": 1, "GPU-2": 0, "GPU-3": 1})
		testkit.Equal(t, "complaints", strings.Count(r.said.String(), "does not answer"), 1)
	})
}

func TestDriverComesLateAndRestarts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node := fake.NewNode(1)
		node.NoDriver.Store(true)
		r := start(t, node, device.Options{}, dcgm.Options{}, nil)
		r.expect("gpu_device_up", "", values{})
		for _, up := range []float64{1, 0, 1} {
			node.NoDriver.Store(up == 0)
			time.Sleep(2100 * time.Millisecond)
			r.expect("gpu_device_up", "uuid", values{"GPU-0": up})
			r.expect("gpu_exporter_driver_up", "", values{"": up})
		}
	})
}

func TestXIDs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node, events := fake.NewNode(2), 0
		r := start(t, node, device.Options{OnXID: func(device.GPU, device.XID) { events++ }}, dcgm.Options{}, nil)
		node.GPUs[1].Lost.Store(true)
		node.XID(1, 79)
		node.XID(1, 79)
		synctest.Wait()
		r.expect("gpu_device_xid_errors_total", "gpu", values{"0": 0, "1": 2})
		r.expect("gpu_device_xid_last_timestamp_seconds", "gpu", values{"1": float64(time.Now().Unix())})
		r.expect("DCGM_FI_DEV_XID_ERRORS", "gpu err_code", values{"0 0": 0, "1 79": 79})
		testkit.Contains(t, r.said.String(), "fell off the bus")
		testkit.Equal(t, "events", events, 2)
		time.Sleep(6 * time.Minute)
		r.expect("DCGM_FI_DEV_XID_ERRORS", "gpu", values{"0": 0, "1": 0})
		r.expect("DCGM_EXP_XID_ERRORS_TOTAL", "gpu xid", values{"0 ": 0, "1 79": 2})
	})
}

func TestXIDsFromTheKernelsLog(t *testing.T) {
	path := testkit.File(t, "kmsg", "4,1,1,-;NVRM: Xid (PCI:0000:1a:00): 13, from before the start\n")
	r := start(t, fake.NewNode(2), device.Options{KernelLog: path}, dcgm.Options{}, nil)
	file := testkit.Must(os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0))(t)
	defer func() { _ = file.Close() }()
	testkit.Eventually(t, "an XID", func() bool {
		testkit.Must(file.WriteString("4,2,2,-;NVRM: Xid (PCI:0000:1b:00): 62, pid=1, halted\n"))(t)
		return r.by("gpu_device_xid_code_errors_total", "gpu", "xid")["1 62"] > 0
	})
	testkit.Equal(t, "the old one", r.by("gpu_device_xid_errors_total", "gpu")["0"], 0)
}

// host returns a /proc in which 10 and 11 are in pod "a", 20 in pod "b", and 30 in a Slurm job.
func host(t *testing.T) pods.Host {
	h := pods.Host{Proc: t.TempDir(), PodLogs: t.TempDir()}
	const a, b = "aaaaaaaa-0000-0000-0000-000000000000", "bbbbbbbb-0000-0000-0000-000000000000"
	for pid, cgroup := range map[string]string{
		"10": "0::/kubepods/pod" + a + "/1", "11": "0::/kubepods/pod" + a + "/2", "30": "0::/system.slice/slurmstepd.scope/job_77/step_0",
		"20": "0::/kubepods.slice/kubepods-pod" + strings.ReplaceAll(b, "-", "_") + ".slice/x.scope",
	} {
		dir := filepath.Join(h.Proc, pid)
		testkit.Check(t, errors.Join(os.Mkdir(dir, 0o755), os.WriteFile(dir+"/cgroup", []byte(cgroup), 0o644), os.WriteFile(dir+"/cmdline", []byte("python\x00train.py\x00"), 0o644)))
	}
	testkit.Check(t, errors.Join(os.Mkdir(h.PodLogs+"/ns_a_"+a, 0o755), os.Mkdir(h.PodLogs+"/ns_b_"+b, 0o755)))
	return h
}

func TestWhoUsesWhat(t *testing.T) {
	node := fake.NewNode(8)
	node.GPUs[2].Slice(3, 3, 5)
	node.GPUs[1].Run(10, 11, 20)
	node.GPUs[5].Run(30, 99)
	claim := &podresources.PodResources{Name: "dra", Namespace: "ns", Containers: []*podresources.ContainerResources{{DynamicResources: []*podresources.DynamicResource{
		{ClaimResources: []*podresources.ClaimResource{{DriverName: "gpu.nvidia.com", PoolName: "node", DeviceName: "gpu-9"}, {DriverName: "nic.example"}}},
	}}}}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Contains(t, r.FormValue("fieldSelector"), "spec.nodeName=node")
		_, _ = w.Write([]byte(`{"items": [{"spec": {"pool": {"name": "node"}, "devices": [{"name": "gpu-9", "attributes": {"uuid": {"string": "GPU-4"}}}]}}]}`))
	}))
	defer api.Close()
	kubelet := pods.Kubelet{Slices: &pods.Slices{Server: api.URL, Node: "node", Client: api.Client()}, Socket: fake.Kubelet(t, claim,
		fake.Pod("whole", "nvidia.com/gpu", "GPU-0"), fake.Pod("a", "nvidia.com/gpu.shared", "GPU-1::0", "GPU-1::1"), fake.Pod("b", "nvidia.com/gpu", "GPU-1::2"),
		fake.Pod("mig", "nvidia.com/mig-2g.20gb", "MIG-0"), fake.Pod("gke-mig", "nvidia.com/gpu", "nvidia5/gi5/vgpu1"), fake.Pod("gke", "nvidia.com/gpu", "nvidia4"),
		fake.Pod("stray", "nvidia.com/gpu", "GPU-99"), fake.Pod("nic", "nvidia.com/rdma", "x"))}
	jobs := filepath.Dir(testkit.File(t, "5", "\ufeff77\r\n\r\n78\r\n"))
	r := start(t, node, device.Options{Host: host(t)}, dcgm.Options{RepeatForPods: true}, map[string]pods.Source{
		"kubelet": kubelet.List, "jobs": pods.Jobs(jobs).List, "broken": pods.Kubelet{Socket: jobs + "/none"}.List,
	})
	testkit.Eventually(t, "the sources", func() bool { return len(r.by("gpu_exporter_attribution_up", "source")) == 3 })
	r.expect("gpu_exporter_attribution_up", "source", values{"kubelet": 1, "jobs": 1, "broken": 0})
	r.expect("gpu_exporter_attribution_unmatched", "", values{"": 1})
	r.expect("gpu_device_allocation_info", "uuid pod hpc_job", values{
		"GPU-0 whole ": 1, "GPU-1 a ": 1, "GPU-1 b ": 1, "MIG-0 mig ": 1, "MIG-2 gke-mig ": 1, "GPU-3 gke ": 1, "GPU-4 dra ": 1, "GPU-5  77": 1, "GPU-5  78": 1,
	})
	r.expect("gpu_device_memory_capacity_bytes", "", values{"": (7*81920 + 2*20480) << 20}) // nothing counts twice
	r.expect("gpu_device_process_memory_bytes", "gpu workload pod hpc_job", values{"1 train.py a ": 20 << 20, "1 train.py b ": 10 << 20, "5 train.py  77": 10 << 20, "5 unknown  ": 10 << 20})
	used := r.by("DCGM_FI_DEV_FB_USED", "UUID", "pod", "GPU_I_ID", "GPU_I_PROFILE")
	testkit.Equal(t, "DCGM's memory", []float64{used["GPU-1 a  "], used["GPU-1 b  "], used["GPU-2 mig 3 2g.20gb"], used["GPU-7   "]}, []float64{20, 10, 100, 1000})
	testkit.Equal(t, "a pod's share of the time", r.by("DCGM_FI_DEV_GPU_UTIL", "pod")["a"], 40)
}
