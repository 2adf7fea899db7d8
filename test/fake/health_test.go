//go:build cgo && linux

package fake

import (
	"cmp"
	"encoding/json"
	"errors"
	"os/exec"
	"strings"
	"testing"

	node "github.com/gpuexporter/gpu-exporter/internal/device/nvml/fake"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

// outcome returns what a command prints, and its exit code.
func outcome(t *testing.T, cmd *exec.Cmd) (string, int) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); !ran {
		testkit.Check(t, err)
	}
	return string(out), cmd.ProcessState.ExitCode()
}

// twoGPUs returns the flags of a host that has two GPUs on its bus, the second in a slot of so many lanes.
func twoGPUs(t *testing.T, slotLanes int, logged ...string) []string {
	devices := node.OnBus(1, 2)
	devices[1].SlotLanes = slotLanes
	log := node.NewKernelLog(t)
	log.Print(logged...)
	return []string{"--device.root", node.Root(t, devices...), "--device.kernel-log", log.Path}
}

func TestCheckHealth(t *testing.T) {
	t.Parallel()
	skipIfSanitized(t)
	const wide = "gpu0.pcie_lanes=16 gpu0.pcie_max_lanes=16 "
	const narrow = "gpu1.pcie_lanes=8 gpu1.pcie_max_lanes=16"
	for name, c := range map[string]struct {
		script    string
		slotLanes int
		logged    string
		flag      string
		code      int
		says      string
	}{
		"healthy":            {script: "gpu1.recovery_action=0 gpu1.fabric_state=3", says: "healthy: 2 of 2"},
		"no driver":          {script: "nvmlInit_v2=9", code: 40, says: "reboot the node: GPU 0, no_driver"},
		"one is not in NVML": {script: "gpus=1", code: 40, says: "GPU 1  00000000:02:00.0  unknown  reboot the node"},
		"one left the bus":   {flag: "--health.gpus=3", code: 40, says: "reboot the node: 2 of 3 GPUs"},
		"lost":               {script: "gpu1.lost=1", code: 40, says: "GPU 1, lost"},
		"drain":              {script: "gpu1.recovery_action=3", code: 20, says: "restart the job: GPU 1, driver_asks_drain"},
		"drain and reset":    {script: "gpu1.recovery_action=4", code: 30, says: "driver_asks_reset"},
		"reboot":             {script: "gpu1.recovery_action=2", code: 40, says: "driver_asks_reboot"},
		"a row waits":        {script: "gpu1.remap_pending=1", code: 30, says: "remap_pending"},
		"the worst is first": {script: "gpu1.remap_pending=1 gpu1.remap_failed=1", code: 50, says: "GPU 1, remap_failed"},
		"retired pages":      {script: "gpu1.field29=50 gpu1.field30=10", code: 50, says: "retired_pages"},
		"SRAM":               {script: "gpu1.sram_exceeded=1", code: 50, says: "sram_errors"},

		"no fabric manager":   {script: "gpu1.fabric_state=2", code: 30, says: "fabric_not_ready"},
		"refused by a fabric": {script: "gpu1.fabric_state=3 gpu1.fabric_status=3", code: 30, says: "fabric_failed"},
		"an unhealthy fabric": {script: "gpu1.fabric_state=3 gpu1.fabric_summary=2", code: 30, says: "fabric_unhealthy"},
		"a slow fabric":       {script: "gpu1.fabric_state=3 gpu1.fabric_summary=3", code: 10, says: "fabric_degraded"},
		"fewer links":         {script: "gpu0.links=18 gpu0.links_down=1 gpu1.links=18", code: 10, says: "0, nvlink_fewer"},
		"unwired links":       {script: "gpu0.links=6 gpu0.links_down=2 gpu1.links=6 gpu1.links_down=2"},
		"links that sleep":    {script: "gpu0.links=18 gpu1.links=18 gpu1.links_asleep=18"},
		"no bridge":           {script: "gpu0.links=12 gpu1.links=12 gpu1.links_down=12"},

		"narrower than its slot": {script: narrow, slotLanes: 16, code: 10, says: "have it looked at: GPU 1, pcie_narrow"},
		"a narrow slot":          {script: wide + narrow, slotLanes: 8},
		"narrower than its peer": {script: wide + narrow, slotLanes: 32, code: 10, says: "GPU 1, pcie_narrow"},
		"all are that narrow":    {script: "gpu0.pcie_lanes=8 gpu0.pcie_max_lanes=16 " + narrow, slotLanes: 32},

		"an earlier XID": {
			logged: "NVRM: Xid (PCI:0000:02:00): 119, Timeout", code: 30,
			says: "reset the GPU: GPU 1, xid_119\n" +
				"GPU 0  00000000:01:00.0  " + uuid(0) + "  healthy\n" +
				"GPU 1  00000000:02:00.0  " + uuid(1) + "  reset the GPU\n" +
				"  XID 119: the GPU's system processor did not answer in time\n",
		},
		"one in an instance": {
			script: "gpu1.mig=2", logged: "NVRM: Xid (PCI:0000:02:00 GPU-I:02 GPU-CI:00): 94, Contained",
			code: 20, says: "contained to one program, in MIG-1-1",
		},
		"a switch": {logged: "nvidia-nvswitch0: SXid (PCI:0000:c4:00.0): 20034, Fatal, Link 3", code: 30, says: "SXid 20034"},
	} {
		t.Run(name, func(t *testing.T) {
			args := append([]string{"check", cmp.Or(c.flag, "--health")}, twoGPUs(t, c.slotLanes, c.logged)...)
			out, code := outcome(t, e2e.Command(t, scenario{script: "gpus=2 " + c.script}.environment(t), args...))
			testkit.Equal(t, out, code, c.code)
			testkit.Contains(t, out, c.says)
		})
	}
}

func TestCheckHealthCannotTellWithoutAGPUOrAnExporter(t *testing.T) {
	t.Parallel()
	skipIfSanitized(t)
	env := scenario{script: "nvmlInit_v2=9"}.environment(t)
	for flag, says := range map[string]string{
		"--health": "found no GPU",
		"--health.exporter=" + testkit.Address(t): "no exporter answers",
	} {
		out, code := outcome(t, e2e.Command(t, env, "check", flag, "--device.root", t.TempDir(), "--device.kernel-log="))
		testkit.Equal(t, out, code, 1)
		testkit.Contains(t, out, says)
	}
}

func TestARunningExporterKnowsOfALinkThatWentDown(t *testing.T) {
	t.Parallel()
	e, script := withDevices(t, "gpus=2 gpu0.links=4 gpu1.links=4", "serve", append(twoGPUs(t, 0), "--no-drain")...)
	awaitSeries(t, e, "gpu_device_health", map[string]float64{uuid(0): 0, uuid(1): 0})

	script("gpu1.links_down=1 gpu0.xid=94")
	awaitSeries(t, e, "gpu_device_health", map[string]float64{uuid(0): 20, uuid(1): 30})
	out, code := outcome(t, e2e.Command(t, nil, "check", "--health", "--health.exporter", e.Address))
	testkit.Equal(t, out, code, 30)
	testkit.Contains(t, out, "reset the GPU: GPU 1, nvlink_down\n", "XID 94")

	script("gpu1.links_down=0")
	awaitSeries(t, e, "gpu_device_health", map[string]float64{uuid(0): 20, uuid(1): 0})
}

func TestTheExamplesOfHealthChecks(t *testing.T) {
	t.Parallel()
	skipIfSanitized(t)
	example := func(name string) string { return testkit.Path("deploy", "examples", "health", name) }
	testkit.Equal(t, "valid JSON", json.Valid([]byte(testkit.ReadFile(t, example("node-problem-detector.json")))), true)

	for _, c := range []struct {
		script, headline string
		drains           bool
	}{
		{headline: "healthy: 2 of 2 GPUs"},
		{script: "gpu1.recovery_action=3", headline: "restart the job: GPU 1, driver_asks_drain"},
		{script: "gpu1.remap_failed=1", headline: "replace the GPU: GPU 1, remap_failed", drains: true},
	} {
		env := scenario{
			script: "gpus=2 " + c.script,
			env:    []string{"GPU_EXPORTER=" + e2e.Binary(t), "SCONTROL=echo", "SLURMD_NODENAME=n1"},
		}.environment(t)
		wantUpdate := ""
		wantCode := 0
		if c.drains {
			wantUpdate = "update NodeName=n1 State=DRAIN Reason=" + c.headline
			wantCode = 1
		}

		update := testkit.Output(t, testkit.Command(env, example("slurm"), twoGPUs(t, 0)...))
		testkit.Equal(t, "scontrol's arguments", strings.TrimSpace(update), wantUpdate)
		message, code := outcome(t, testkit.Command(env, example("node-problem-detector"), twoGPUs(t, 0)...))
		testkit.Equal(t, "the plugin's message", message, c.headline+"\n")
		testkit.Equal(t, "its exit code", code, wantCode)
	}
}
