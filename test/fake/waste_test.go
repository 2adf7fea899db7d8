package fake

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
)

const usageSeconds = "gpu_usage_seconds_total"

// awaitUsage returns the first scrape in which each of some states and owners has a second.
func awaitUsage(t *testing.T, e *e2e.Exporter, ownerLabel string, series ...string) (scrape totals.Totals) {
	t.Helper()
	for _, name := range series {
		testkit.Eventually(t, name, func() bool {
			scrape = e.Scrape(t)
			return scrape.By(usageSeconds, "state", ownerLabel)[name] >= 1
		})
	}
	return scrape
}

func TestWithNoSettingProcessesOwnTheirGPUs(t *testing.T) {
	t.Parallel()
	sleeper := testkit.Start(t, testkit.Command([]string{"GPULOG_WORKLOAD=train"}, "sleep", "100"))
	began := time.Now()
	settings := fmt.Sprint("gpus=2 gpu0.utilization=75 gpu0.millijoules=5000 gpu1.millijoules=9000 gpu1.utilization=0",
		" gpu0.pid=", sleeper.Process.Pid)
	e, script := withDevices(t, settings, "serve", "--no-drain")

	// The second GPU shows no process, but has memory in use.
	seconds := awaitUsage(t, e, "workload", "active train", "idle unknown").By(usageSeconds, "state", "workload")
	testkit.Near(t, "active for idle seconds", seconds["active train"]/seconds["idle train"], 3, 1e-9)

	script("gpu0.millijoules=105000 gpu1.lost=1")
	awaitUsage(t, e, "workload", "unhealthy ")
	script("gpu0.millijoules=105000 gpu1.lost=0 gpu1.millijoules=2000") // its counter has started again
	testkit.Eventually(t, "the joules", func() bool {
		joules, _ := e.Scrape(t).Sum("gpu_usage_joules_total")
		return joules > 102-1e-6
	})
	testkit.Near(t, "joules", e.Sum(t, "gpu_usage_joules_total"), 102, 1e-9)
	if sum := e.Sum(t, usageSeconds); sum > 2*time.Since(began).Seconds() {
		t.Errorf("%v GPU-seconds in %v", sum, time.Since(began))
	}
}

func TestJobsOwnTheSlicesOfTheirInstances(t *testing.T) {
	t.Parallel()
	jobs := t.TempDir()
	testkit.Check(t, os.WriteFile(filepath.Join(jobs, "MIG-0-0"), []byte("41\n"), 0o600))
	testkit.Check(t, os.WriteFile(filepath.Join(jobs, "MIG-0-1"), []byte("42\n43\n"), 0o600))
	const settings = "gpu0.mig=3 gpu0.mig0.slices=3 gpu0.mig1.slices=2 gpu0.mig1.compute_slices=1"
	e, _ := withDevices(t, settings, "serve", "--no-drain", "--hpc-job-mapping-dir", jobs)

	// The fake has no GPM, like an A100.
	before := awaitUsage(t, e, "hpc_job", "unallocated ").By(usageSeconds, "state", "hpc_job")
	var after map[string]float64
	testkit.Eventually(t, "more time", func() bool {
		after = e.Scrape(t).By(usageSeconds, "state", "hpc_job")
		return after["unallocated "] > before["unallocated "]
	})
	slice := (after["unknown 41"] - before["unknown 41"]) / 3
	inSlices := map[string]float64{}
	for name := range after {
		if gain := after[name] - before[name]; gain > 0 {
			inSlices[name] = gain / slice
		}
	}
	want := map[string]float64{"unknown 41": 3, "unknown 42": 0.5, "unknown 43": 0.5, "unallocated ": 3}
	testkit.Equal(t, "slices", inSlices, want, cmpopts.EquateApprox(1e-6, 0))
}

func TestAKubeletThatDoesNotAnswerLeavesNoGPUUnallocated(t *testing.T) {
	t.Parallel()
	skipIfSanitized(t)
	socket := filepath.Join(t.TempDir(), "kubelet.sock")
	env := scenario{script: "gpu0.utilization=0", env: []string{"KUBERNETES_SERVICE_HOST="}}.environment(t)
	e := e2e.Start(t, env, "serve", "--no-drain", "--device.interval=200ms",
		"-k", "--pod-resources-kubelet-socket", socket, "--waste.pod-labels=team")

	scrape := awaitUsage(t, e, "label_team", "unknown ")
	testkit.Equal(t, "unallocated", testkit.Present(t, "states", scrape.By(usageSeconds, "state"), "unallocated"), 0)
	testkit.Equal(t, "sources", scrape.By("gpu_exporter_attribution_up", "source"),
		map[string]float64{"kubelet": 0, "pod_metadata": 0})
}

func TestWasteFlagsThatAreRefused(t *testing.T) {
	t.Parallel()
	skipIfSanitized(t)
	socket := "--pod-resources-kubelet-socket=" + filepath.Join(t.TempDir(), "kubelet.sock")
	for want, flags := range map[string][]string{
		"need --kubernetes":              {"--waste.pod-labels=team"},
		"would both be called label_a_b": {"-k", socket, "--waste.pod-labels=a.b", "--waste.pod-labels=c,a/b"},
		"must be at least 1":             {"--waste.max-owners=0"},
	} {
		args := append([]string{"serve", "--no-drain", "--web.listen-address=127.0.0.1:0"}, flags...)
		said, err := e2e.Command(t, []string{"KUBERNETES_SERVICE_HOST="}, args...).CombinedOutput()
		if err == nil {
			t.Errorf("%v were accepted", flags)
		}
		testkit.Contains(t, string(said), want)
	}
}
