//go:build cgo && linux

package cluster

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const labelledPodTemplate = `
apiVersion: v1
kind: Pod
metadata:
  name: %s
  labels: { gpu-exporter/inject: "true" }
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: %s
      command: [launch, "%d", forever]
      resources: { limits: { nvidia.com/gpu: 1 } }
`

// TestLifecycle installs, upgrades and uninstalls the chart under running pods.
func TestLifecycle(t *testing.T) {
	c := exclusiveCluster(t)
	n := c.newNamespace(t)
	firstImage := exporterRepository + ":" + firstTag
	secondImage := exporterRepository + ":" + secondTag

	t.Log("install")
	c.installChart(t)
	oldPod := startLabelledPod(t, n, "old", 123)
	testkit.Equal(t, "the images added to a pod", addedImages(oldPod), []string{firstImage})
	c.awaitValue(t, launchesIn(n, "old"), 123)
	c.awaitValue(t, "count(gpu_device_up == 1)", nodeGPUs)
	awaitAllocation(t, n, "old")
	testkit.Contains(t, loadedRules(t), "GPUUnhealthy")

	t.Log("upgrade")
	c.installChart(t, "--set=image.tag="+secondTag)
	nodePods := c.Kubectl(t, "get", "daemonsets", "--namespace="+releaseNamespace, "--output=jsonpath={..image}")
	testkit.Equal(t, "the DaemonSet's image", nodePods, secondImage)
	newPod := startLabelledPod(t, n, "new", 45)
	testkit.Equal(t, "the images added to a pod", addedImages(newPod), []string{secondImage})
	c.awaitValue(t, launchesIn(n, "new"), 45)
	awaitAllocation(t, n, "new")
	// Only a scrape after the upgrade can see these launches.
	n.exec(t, "old", "main", "launch", "1000")
	c.awaitValue(t, launchesIn(n, "old"), 1123)

	t.Log("uninstall")
	c.uninstallChart(t)
	barePod := startLabelledPod(t, n, "bare", 6)
	testkit.Equal(t, "the images added to a pod", addedImages(barePod), nil)
	for _, name := range []string{"old", "new"} {
		testkit.Contains(t, n.exec(t, name, "main", "launch", "7"), "launched: 7")
	}
	for _, p := range n.pods(t, "") {
		checkUndisturbed(t, p)
	}
	c.await(t, "the chart's objects to go", func() error { return checkNothingLeft(t, c) })
}

// startLabelledPod returns once the pod has made its launches.
func startLabelledPod(t *testing.T, n namespace, name string, launches int) pod {
	t.Helper()
	n.apply(t, fmt.Sprintf(labelledPodTemplate, name, workloadImage, launches))
	p := n.awaitPhase(t, name, "Running")
	n.awaitLog(t, name, "main", fmt.Sprintf("launched: %d", launches))
	return p
}

// addedImages returns the distinct images of a pod, other than the workload's.
func addedImages(p pod) []string {
	var images []string
	for _, c := range slices.Concat(p.Spec.InitContainers, p.Spec.Containers) {
		if c.Image != workloadImage && !slices.Contains(images, c.Image) {
			images = append(images, c.Image)
		}
	}
	return images
}

func launchesIn(n namespace, podName string) string {
	return fmt.Sprintf(`sum(gpu_kernel_launches_total{namespace=%q, pod=%q, kernel="spin"})`, n.name, podName)
}

// awaitAllocation waits until the node's exporter says that a pod has the GPU that the kubelet gave it.
func awaitAllocation(t *testing.T, n namespace, podName string) {
	t.Helper()
	given := strings.TrimSpace(n.exec(t, podName, "main", "sh", "-c", "echo $"+visibleDevices))
	query := fmt.Sprintf(`max by (uuid) (gpu_device_allocation_info{namespace=%q, pod=%q})`, n.name, podName)
	want := []sample{{Labels: map[string]string{"uuid": given}, Value: 1}}
	testkit.Equal(t, "the pod's GPUs", n.cluster.awaitSeries(t, query), want)
}

// loadedRules returns the names of Prometheus's rules, as one text.
func loadedRules(t *testing.T) string {
	var answer struct {
		Data struct {
			Groups []struct{ Rules []struct{ Name string } }
		}
	}
	testkit.Check(t, callPrometheus(http.MethodGet, "/api/v1/rules", &answer))
	return fmt.Sprint(answer.Data.Groups)
}

func checkUndisturbed(t *testing.T, p pod) {
	t.Helper()
	for _, status := range slices.Concat(p.Status.InitContainerStatuses, p.Status.ContainerStatuses) {
		if !status.Ready || status.RestartCount > 0 {
			t.Errorf("pod %s has a container that was disturbed: %+v", p.Metadata.Name, status)
		}
	}
}

// checkNothingLeft looks at objects of every kind, in the release's namespace and in none.
func checkNothingLeft(t *testing.T, c *cluster) error {
	kinds := strings.Fields(c.Kubectl(t, "api-resources", "--verbs=list", "--output=name"))
	kinds = slices.DeleteFunc(kinds, func(kind string) bool {
		// Events are history, helm never deletes a namespace, and componentstatuses are not stored.
		return strings.HasPrefix(kind, "events") || kind == "namespaces" || kind == "componentstatuses"
	})
	names := c.Kubectl(t, "get", strings.Join(kinds, ","), "--namespace="+releaseNamespace, "--output=name")
	left := slices.DeleteFunc(strings.Fields(names), func(name string) bool { return !strings.Contains(name, release) })
	if len(left) > 0 {
		return fmt.Errorf("these are left: %s", left)
	}
	return nil
}
