//go:build cgo && linux

package cluster

import (
	"fmt"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// launchingSpec is that of a pod that launches so many kernels and stays, with some more fields.
func launchingSpec(launches int, fields string) string {
	const form = `{%s containers: [{name: main, IMAGE, command: [launch, "%d", forever],
		resources: {limits: {GPU_LIMIT}}}]}`
	return fmt.Sprintf(form, fields, launches)
}

func TestPodsOnTheHostsNetworkAreEachSeen(t *testing.T) {
	c := sharedCluster(t)
	n := c.newNamespace(t)
	for i := 1; i <= 3; i++ {
		name := fmt.Sprint("rank-", i)
		n.apply(t, podManifest(name, injectLabel, launchingSpec(i, "hostNetwork: true,")))
		c.awaitValue(t, launchesIn(n, name), float64(i))
	}
	c.awaitValue(t, fmt.Sprintf("count(count by (instance) (up{namespace=%q} == 1))", n.name), 3)

	t.Log("the pod that holds the port goes")
	n.kubectl(t, "delete", "pod/rank-1")
	for i := 2; i <= 3; i++ {
		name := fmt.Sprint("rank-", i)
		n.exec(t, name, "main", "launch", "100")
		c.awaitValue(t, launchesIn(n, name), float64(100+i))
		testkit.Contains(t, n.exec(t, name, "gpu-exporter", "gpu-exporter", "top"), fmt.Sprintf(" %d ", 100+i))
	}
}

func TestWorkInAnInitContainerIsSeen(t *testing.T) {
	c := sharedCluster(t)
	n := c.newNamespace(t)
	n.apply(t, podManifest("p", injectLabel, `{
		initContainers: [{name: build, IMAGE, command: [launch, "34", forever], resources: {limits: {GPU_LIMIT}}}],
		containers: [{name: main, IMAGE, command: ["true"]}]}`))
	c.awaitValue(t, launchesIn(n, "p"), 34)
}

func TestANamespaceOptsIn(t *testing.T) {
	c := sharedCluster(t)
	n := c.newNamespace(t, "gpu-exporter/inject=true")
	c.await(t, "the namespace's label", func() error {
		p, err := n.admit(t, podManifest("p", "", launchingSpec(1, "")))
		if err == nil && addedImages(p) == nil {
			err = fmt.Errorf("its labels are %v", p.Metadata.Labels)
		}
		return err
	})

	// The real controllers name its Jobs and label their pods.
	n.apply(t, fill(`apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly}
spec:
  schedule: "* * * * *"
  concurrencyPolicy: Forbid
  jobTemplate: {spec: {template: {spec: `+launchingSpec(56, "restartPolicy: Never,")+`}}}`))
	c.awaitValue(t, fmt.Sprintf(`sum(gpu_kernel_launches_total{namespace=%q, workload="nightly"})`, n.name), 56)
}

func TestCommandsInTheSidecarNeedNoFlags(t *testing.T) {
	c := sharedCluster(t)
	n := c.newNamespace(t)
	startLabelledPod(t, n, "p", 78)
	c.awaitValue(t, launchesIn(n, "p"), 78)
	inSidecar := func(args ...string) string {
		return n.exec(t, "p", "gpu-exporter", append([]string{"gpu-exporter"}, args...)...)
	}

	testkit.Contains(t, inSidecar("top"), "spin", " 78 ")
	testkit.Contains(t, inSidecar("check"), "/.gpulog/shared/logs, which an exporter is draining", "1 of 1 processes")
	testkit.Contains(t, inSidecar("control", "--timers=exact"), "Processes changed: 1")
	c.awaitValue(t, fmt.Sprintf(`gpu_workload_timed_processes{namespace=%q, mode="exact"}`, n.name), 1)
}

// shortJob ends at once. Its sidecar has an hour to end.
const shortJob = `{restartPolicy: Never, terminationGracePeriodSeconds: 3600,
	containers: [{name: main, IMAGE, command: [launch, "90"], resources: {limits: {GPU_LIMIT}}}]}`

// These flags make a needless wait outlast the test, and a needed one long enough on a busy machine.
const patientSidecar = "--set=sidecar.args={--last-scrape=1h,--scrape-interval=1h}"

func TestAShortJobWaitsOnlyForAScrapeThatIsComing(t *testing.T) {
	c := exclusiveCluster(t)
	n := c.newNamespace(t)

	c.installChart(t, patientSidecar)
	n.apply(t, podManifest("scraped", injectLabel, shortJob))
	n.awaitPhase(t, "scraped", "Succeeded")
	c.awaitValue(t, fmt.Sprintf(`max_over_time(gpu_kernel_launches_total{namespace=%q, kernel="spin"}[1h])`, n.name), 90)

	c.installChart(t, patientSidecar, "--set=monitoring.podMonitors=false")
	n.apply(t, podManifest("unscraped", injectLabel, shortJob))
	testkit.Equal(t, "images added", len(addedImages(n.awaitPhase(t, "unscraped", "Succeeded"))), 1)
}
