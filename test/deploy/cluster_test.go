//go:build cgo && linux

package deploy

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const injectLabel = `gpu-exporter/inject: "true"`

// strictNamespace admits only pods that meet the restricted Pod Security Standard.
const strictNamespace = `
apiVersion: v1
kind: Namespace
metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}
`

const restrictedPod = `{containers: [{name: main, image: i, securityContext: {
  runAsNonRoot: true, runAsUser: 1000, allowPrivilegeEscalation: false,
  capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]}`

// crowdedPod already has some of everything that injection adds.
const crowdedPod = `{hostNetwork: true, volumes: [{name: v}], initContainers: [{name: own, image: i}], containers: [
  {name: main, image: i, env: [{name: GPULOG_WORKLOAD, value: mine}], volumeMounts: [{name: v, mountPath: /v}]},
  {name: other, image: i, env: [{name: CUDA_INJECTION64_PATH, value: /theirs.so}]}]}`

const podWithOurVolumeName = `{volumes: [{name: gpulog}], containers: [{name: main, image: i}]}`

// operatorCRD stands in for one of the Prometheus Operator's. It takes a kind and its plural.
const operatorCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.monitoring.coreos.com}
spec:
  group: monitoring.coreos.com
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

func TestOnARealAPIServer(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	c.kubectlOn(t, strictNamespace, "create")

	notes := testkit.Output(t, c.installChart(t, "--set=otlp.endpoint=http://collector:4318"))
	testkit.Contains(t, notes, "give its pods the label")
	awaitInjection(t, c, true)

	t.Run("injection", func(t *testing.T) { checkInjection(t, c) })
	t.Run("a pod's own settings", func(t *testing.T) { checkOwnSettingsStay(t, c) })
	t.Run("examples", func(t *testing.T) { checkExamples(t, c) })
	t.Run("every option", func(t *testing.T) { checkEveryOption(t, c) })
	t.Run("bad values", func(t *testing.T) { checkBadValues(t, c) })

	// Without the kubelet's socket, the DaemonSet's pods are restricted too.
	testkit.Output(t, c.installChart(t, "--set=sidecar.inject=false,node.pods=false"))
	awaitInjection(t, c, false)
	nodePod := c.kubectl(t, "get", "-n=gpu-exporter", "daemonset/gpu-exporter", "-o=jsonpath={.spec.template.spec}")
	c.admit(t, "strict", "", nodePod)
}

// awaitInjection waits for the server to apply a change of the admission policy.
func awaitInjection(t *testing.T, c cluster, want bool) {
	testkit.Eventually(t, "the policy", func() bool {
		pod := c.admit(t, "strict", injectLabel, restrictedPod)
		injected := len(pod.InitContainers) > 0
		return injected == want
	})
}

func checkSidecar(t *testing.T, pod podSpec, workload string) {
	t.Helper()
	if len(pod.InitContainers) < 2 {
		t.Fatalf("no sidecar in %+v", pod)
	}

	installer := pod.InitContainers[0]
	testkit.Equal(t, "the installer's name", installer.Name, "gpu-exporter-install")
	testkit.Equal(t, "the installer's restart policy", installer.RestartPolicy, "")

	sidecar := pod.InitContainers[1]
	testkit.Equal(t, "the sidecar's name", sidecar.Name, "gpu-exporter")
	testkit.Equal(t, "the sidecar's restart policy", sidecar.RestartPolicy, "Always")
	testkit.Equal(t, "the sidecar's readiness probe", sidecar.ReadinessProbe, nil)
	testkit.Equal(t, "the sidecar's GPUs", sidecar.getenv("NVIDIA_VISIBLE_DEVICES"), "void")

	own := pod.Containers[0]
	for name, want := range map[string]string{
		"CUDA_INJECTION64_PATH": "/opt/gpulog/lib/libgpulog.so",
		"GPULOG_DIR":            "/var/run/gpulog/logs",
		"GPULOG_WORKLOAD":       workload,
		"LD_PRELOAD":            "",
	} {
		testkit.Equal(t, "the workload's "+name, own.getenv(name), want)
	}
	testkit.Contains(t, fmt.Sprint(own.VolumeMounts), "{/opt/gpulog true}", "{/var/run/gpulog false}")
	testkit.Contains(t, fmt.Sprint(pod.Volumes), "medium:Memory sizeLimit:256Mi")
}

func checkInjection(t *testing.T, c cluster) {
	pod := c.admit(t, "strict", injectLabel+", app: second, app.kubernetes.io/name: first", restrictedPod)
	checkSidecar(t, pod, "first")
	sidecar := pod.InitContainers[1]
	testkit.Equal(t, "the sidecar's workload", sidecar.getenv("GPULOG_WORKLOAD"), "first")
	testkit.Equal(t, "the sidecar's endpoint", sidecar.getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), "http://collector:4318")

	unlabelled := c.admit(t, "strict", "app: a", restrictedPod)
	testkit.Equal(t, "containers added to a pod with no label", len(unlabelled.InitContainers), 0)
}

func checkOwnSettingsStay(t *testing.T, c cluster) {
	pod := c.admit(t, "default", injectLabel+", app: a", crowdedPod)
	checkSidecar(t, pod, "mine")
	testkit.Equal(t, "its own init container", pod.InitContainers[2].Name, "own")
	testkit.Equal(t, "its own mount and our two", len(pod.Containers[0].VolumeMounts), 3)
	testkit.Equal(t, "its own injection", pod.Containers[1].getenv("CUDA_INJECTION64_PATH"), "/theirs.so")
	testkit.Equal(t, "the sidecar's ports on the host's network", len(pod.InitContainers[1].Ports), 0)

	pod = c.admit(t, "default", injectLabel, podWithOurVolumeName)
	testkit.Equal(t, "containers added to a pod that uses our names", len(pod.InitContainers), 0)
}

func checkExamples(t *testing.T, c cluster) {
	for _, example := range []struct {
		folder, specPath, workload, container string
	}{
		{folder: "vllm", specPath: "{.spec.template.spec}", workload: "vllm", container: "vllm"},
		{
			folder:    "pytorchjob",
			specPath:  "{.spec.pytorchReplicaSpecs.Worker.template.spec}",
			workload:  "train",
			container: "pytorch",
		},
	} {
		built := runTool(t, "kubectl", "kustomize", testkit.Path("deploy", "examples", example.folder))
		testkit.Contains(t, built, injectLabel)

		// A local annotate is a way to have kubectl print one part of a manifest.
		spec := c.kubectlOn(t, built, "annotate", "--local", "a=b", "-o=jsonpath="+example.specPath)
		pod := c.admit(t, "default", injectLabel, spec)
		checkSidecar(t, pod, example.workload)
		testkit.Equal(t, "one installer and one sidecar", len(pod.InitContainers), 2)
		testkit.Equal(t, "the container's name", pod.Containers[0].Name, example.container)
	}

	c.kubectl(t, "apply", "--dry-run=server", "-k", testkit.Path("deploy", "examples", "vllm"))
	c.kubectl(t, "apply", "--dry-run=server", "-f", testkit.Path("deploy", "manifests"))
}

func checkEveryOption(t *testing.T, c cluster) {
	for _, kind := range []string{"PodMonitor", "PrometheusRule"} {
		c.kubectlOn(t, fmt.Sprintf(operatorCRD, kind, strings.ToLower(kind)+"s"), "create")
	}
	c.kubectl(t, "wait", "--for=condition=established", "crd", "--all")

	values := []string{
		"--set=node.dra=true,node.processes=true,node.mig=true,node.kernelLog=true",
		"--set=node.tls.secretName=s,node.tls.serverName=n",
		"--set=sidecar.nvtx=true,sidecar.opencl=true",
	}
	for _, preset := range testkit.Must(filepath.Glob(chart + "/presets/*"))(t) {
		values = append(values, "--values", preset)
	}
	testkit.Output(t, c.installChart(t, values...))

	objects := c.kubectl(t, "get", "-n=gpu-exporter", "--show-labels", "daemonsets,podmonitors,prometheusrules,configmaps")
	testkit.Contains(t, objects,
		"gpu-exporter-older", "nvidia.com/gpu.deploy.dcgm-exporter=true",
		"gpu-exporter-sidecars", "release=kube-prometheus-stack",
		"gpu-exporter-workload", "grafana_dashboard=1",
	)
}

func checkBadValues(t *testing.T, c cluster) {
	for value, message := range map[string]string{
		"node.intervall=5s":             "intervall",
		"node.interval=soon":            "interval",
		"sidecar.port=70000":            "port",
		"otlp.protocol=udp":             "protocol",
		"otlp.metrics=true":             "needs otlp.endpoint",
		"node.dra=true,node.pods=false": "needs node.pods",
	} {
		out, err := c.installChart(t, "--set", value).CombinedOutput()
		testkit.Equal(t, value+" fails", err != nil, true)
		testkit.Contains(t, string(out), message)
	}
}
