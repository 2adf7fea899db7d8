//go:build cgo && linux

package fake

import (
	"strings"
	"testing"

	nvmlfake "github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

func TestCommandLinesOfDCGMExporter(t *testing.T) {
	t.Parallel()
	skipIfSanitized(t)
	counters := testkit.File(t, "counters.csv", "DCGM_FI_DEV_POWER_USAGE, gauge, Power.\n")
	chart := []string{
		"DCGM_EXPORTER_KUBERNETES=true", "DCGM_POD_RESOURCES_KUBELET_SOCKET=" + t.TempDir() + "/none", "NODE_NAME=n1",
		"DCGM_EXPORTER_WEB_READ_TIMEOUT=10s", "DCGM_EXPORTER_WEB_WRITE_TIMEOUT=30s",
	}

	for name, c := range map[string]struct {
		env, args []string
		want      map[string]float64 // by gpu and Hostname
		ignored   []string
	}{
		"short flags": {
			args: []string{"-f=" + counters, "-c=1000", "-k=0", "-n=T", "-d=g:1", "--web-systemd-socket=false"},
			want: map[string]float64{"1 ": 150},
		},
		"long flags with one dash, and the default fields": {
			args: []string{"-no-hostname", "-devices", "g:0", "-rbmn", "-debug=FALSE", "--c", "1000", "-m", "none"},
			want: map[string]float64{"0 ": 300},
		},
		"its chart, with dumps": {
			env: chart, args: []string{"-f", counters, "--dump-enabled", "--dump-retention=24"},
			want: map[string]float64{"0 n1": 300, "1 n1": 150}, ignored: []string{"--dump-enabled", "--dump-retention"},
		},
		"the GPU Operator, with a host engine": {
			env:  append([]string{"DCGM_REMOTE_HOSTENGINE_INFO=nvidia-dcgm:5555"}, chart...),
			want: map[string]float64{"0 n1": 300, "1 n1": 150}, ignored: []string{"--remote-hostengine-info"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := scenario{script: "gpus=2 gpu1.watts=150", env: c.env}.environment(t)
			e := &e2e.Exporter{Address: testkit.Address(t)}
			e.Process = testkit.Start(t, e2e.Command(t, env, append(c.args, "--no-drain", "-a="+e.Address)...))
			e.AwaitReady(t)
			e.AwaitSum(t, "gpu_device_power_watts", 450)

			testkit.Equal(t, "the power", e.Scrape(t).By("DCGM_FI_DEV_POWER_USAGE", "gpu", "Hostname"), c.want)
			testkit.Equal(t, "warnings", strings.Count(e.Out.String(), "Ignoring"), len(c.ignored))
			testkit.Contains(t, e.Out.String(), c.ignored...)
		})
	}
}

func TestTheXIDOfOneTenantUnderMIG(t *testing.T) {
	t.Parallel()
	kubelet := nvmlfake.Kubelet(t,
		nvmlfake.Pod("a", "nvidia.com/mig-1g.10gb", "MIG-0-0"),
		nvmlfake.Pod("b", "nvidia.com/mig-1g.10gb", "MIG-0-1"),
		nvmlfake.Pod("beside-b", "nvidia.com/mig-1g.10gb", "MIG-0-2"))
	counters := testkit.File(t, "counters.csv", "DCGM_FI_DEV_XID_ERRORS, gauge,\nDCGM_EXP_XID_ERRORS_TOTAL, counter,\n")
	e, script := withDevices(t, "gpu0.mig=3 gpu0.mig2.instance=2", "serve",
		"--no-drain", "-f", counters, "-k", "--pod-resources-kubelet-socket", kubelet)
	e.AwaitSum(t, "gpu_device_allocation_info", 3)

	script("gpu0.xid_instance=2 gpu0.xid=31")
	e.AwaitSum(t, "gpu_device_xid_errors_total", 1)
	scraped := e.Scrape(t)
	testkit.Equal(t, "last XIDs", scraped.By("DCGM_FI_DEV_XID_ERRORS", "GPU_I_ID", "pod", "err_msg"), map[string]float64{
		"1 a No Error": 0, "2 b GPU memory page fault": 31, "2 beside-b GPU memory page fault": 31,
	})
	testkit.Equal(t, "XIDs", scraped.By("DCGM_EXP_XID_ERRORS_TOTAL", "pod", "xid"),
		map[string]float64{"a ": 0, "b 31": 1, "beside-b 31": 1})
}
