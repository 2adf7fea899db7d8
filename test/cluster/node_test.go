//go:build cgo && linux

package cluster

import (
	"fmt"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func preset(name string) string {
	return "--values=" + testkit.Path("helm", "gpu-exporter", "presets", name+".yaml")
}

// labelNode holds until the test ends.
func labelNode(t *testing.T, c *cluster, key string) {
	c.Kubectl(t, "label", "node", nodeName, key+"=true")
	t.Cleanup(func() { c.Kubectl(t, "label", "node", nodeName, key+"-") })
}

// markedAs gives the node's series a label, which tells them from those of earlier releases.
func markedAs(mark string) string {
	return fmt.Sprintf(`--set-json=monitoring.node.relabelings=[{"targetLabel":"mark","replacement":%q}]`, mark)
}

func TestAFreeGPUCarriesNoPod(t *testing.T) {
	c := exclusiveCluster(t)
	labelNode(t, c, "nvidia.com/gpu.deploy.client")
	c.installChart(t, preset("gpu-operator"), "--set=dcgm.enabled=true", markedAs("free"))
	n := c.newNamespace(t)
	startLabelledPod(t, n, "p", 1)

	c.awaitValue(t, fmt.Sprintf(`count(DCGM_FI_DEV_GPU_TEMP{mark="free", namespace=%q, pod="p"})`, n.name), 1)
	c.awaitValue(t, `count(DCGM_FI_DEV_GPU_TEMP{mark="free", namespace="", pod="", container=""})`, nodeGPUs-1)
	c.awaitValue(t, `count(gpu_device_up{mark="free", namespace="", pod="", container=""})`, nodeGPUs)
}

func TestOnGKE(t *testing.T) {
	const noNVIDIARuntime = "--set=node.runtimeClassName=plain"

	c := exclusiveCluster(t)
	labelNode(t, c, "cloud.google.com/gke-accelerator")
	c.installChart(t, noNVIDIARuntime, markedAs("no preset"))
	c.awaitValue(t, `gpu_exporter_driver_up{mark="no preset"}`, 0)
	c.installChart(t, noNVIDIARuntime, preset("gke"), markedAs("gke"))
	c.awaitValue(t, `count(gpu_device_up{mark="gke"} == 1)`, nodeGPUs)
}

// operatorsPod has the settings that the GPU Operator gives dcgm-exporter: no user, and no variable for the runtime.
const operatorsPod = `{runtimeClassName: nvidia,
  volumes: [{name: kubelet, hostPath: {path: /var/lib/kubelet/pod-resources}}],
  containers: [{name: exporter, image: %s, securityContext: {privileged: true},
    env: [
      {name: DCGM_EXPORTER_LISTEN, value: ":9400"}, {name: DCGM_EXPORTER_KUBERNETES, value: "true"},
      {name: DCGM_EXPORTER_COLLECTORS, value: /etc/dcgm-exporter/dcp-metrics-included.csv}],
    readinessProbe: {httpGet: {path: /health, port: 9400}, periodSeconds: 1},
    volumeMounts: [{name: kubelet, mountPath: /var/lib/kubelet/pod-resources, readOnly: true}]}]}`

func TestTheImageInDCGMExportersPlace(t *testing.T) {
	c := sharedCluster(t)
	n := c.newNamespace(t)
	n.apply(t, podManifest("dcgm-exporter", "", fmt.Sprintf(operatorsPod, exporterRepository+":"+firstTag)))
	n.apply(t, podManifest("user", "", launchingSpec(1, "")))
	n.awaitPhase(t, "user", "Running")
	exporter := n.awaitPod(t, "dcgm-exporter", "readiness", func(p pod) bool {
		return len(p.Status.ContainerStatuses) > 0 && p.Status.ContainerStatuses[0].Ready
	})

	want := fmt.Sprintf(`DCGM_FI_DEV_GPU_TEMP{.*namespace="%s".*pod="user"`, n.name)
	script := fmt.Sprintf("wget -qO- http://%s:9400/metrics | grep '%s'", exporter.Status.PodIP, want)
	c.await(t, "the pod's GPU under DCGM's name", func() error {
		_, err := n.tryKubectl(t, "", "exec", "user", "--", "sh", "-c", script)
		return err
	})
}
