//go:build cgo && linux

package cluster

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const injectLabel = `gpu-exporter/inject: "true"`

// podManifest takes labels and a spec in YAML. In the spec, IMAGE is the workload's, and GPU_LIMIT asks for a GPU.
func podManifest(name, labels, spec string) string {
	const form = "apiVersion: v1\nkind: Pod\nmetadata: {name: %s, labels: {%s}}\nspec: %s\n"
	return fmt.Sprintf(form, name, labels, fill(spec))
}

var fill = strings.NewReplacer("IMAGE", "image: "+workloadImage, "GPU_LIMIT", "nvidia.com/gpu: 1").Replace

// Each of these pods runs with no label. With it, it runs too, and its kernels are seen.
func TestAPodThatRunsWithoutTheLabelRunsWithIt(t *testing.T) {
	const launch = "exec launch 12 forever"

	c := sharedCluster(t)
	for name, p := range map[string]struct{ namespace, objects, spec, script string }{
		"pod-level resources": {
			spec: `{resources: {limits: {cpu: 1, memory: 1Gi}},
				containers: [{MAIN, resources: {limits: {cpu: 1, GPU_LIMIT}}}]}`,
			script: launch,
		},
		"a LimitRange": {
			objects: "apiVersion: v1\nkind: LimitRange\nmetadata: {name: l}\n" +
				"spec: {limits: [{type: Container, min: {cpu: 500m, memory: 256Mi}, max: {nvidia.com/gpu: 16}}]}",
			spec:   `{containers: [{MAIN, resources: {limits: {GPU_LIMIT}}}]}`,
			script: launch,
		},
		"read-only folders": {
			spec: `{volumes: [{name: v, emptyDir: {}}], automountServiceAccountToken: false,
				securityContext: {runAsUser: 1234, fsGroup: 3000},
				containers: [{MAIN, resources: {limits: {GPU_LIMIT}}, securityContext: {readOnlyRootFilesystem: true},
				volumeMounts: [{name: v, mountPath: /opt, readOnly: true}, {name: v, mountPath: /var/run, readOnly: true}]}]}`,
			script: launch,
		},
		"its own use of our port": {
			spec:   `{containers: [{MAIN, resources: {limits: {GPU_LIMIT}}}]}`,
			script: "httpd -p 9402 && " + launch,
		},
		"OpenShift's users": {
			namespace: "openshift.io/sa.scc.uid-range=1000680000/10000",
			spec:      `{containers: [{MAIN, resources: {limits: {GPU_LIMIT}}}]}`,
			script:    launch,
		},
		"a mesh": {
			spec: `{initContainers: [{name: istio-init, IMAGE, command: ["true"]},
				{name: istio-proxy, IMAGE, restartPolicy: Always, command: [sh, -c, 'test ! -e /.gpulog && sleep 1000']}],
				containers: [{MAIN, resources: {limits: {GPU_LIMIT}}}]}`,
			script: launch,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := c.newNamespace(t)
			if p.namespace != "" {
				c.Kubectl(t, "annotate", "namespace", n.name, p.namespace)
			}
			if p.objects != "" {
				n.apply(t, p.objects)
			}

			spec := strings.Replace(p.spec, "MAIN", fmt.Sprintf("name: main, IMAGE, command: [sh, -c, %q]", p.script), 1)
			manifest := podManifest("p", injectLabel, spec)
			c.await(t, "admission", func() error { // which reads LimitRanges from a cache
				_, err := n.admit(t, manifest)
				return err
			})
			n.apply(t, manifest)
			c.awaitValue(t, launchesIn(n, "p"), 12)
			checkUndisturbed(t, n.awaitPod(t, "p", "its container", func(p pod) bool {
				return len(p.Status.ContainerStatuses) > 0 && p.Status.ContainerStatuses[0].Ready
			}))
		})
	}
}

func TestVariablesFromEnvFromWin(t *testing.T) {
	c := sharedCluster(t)
	n := c.newNamespace(t)
	n.kubectl(t, "create", "configmap", "name", "--from-literal=GPULOG_WORKLOAD=mine")
	n.kubectl(t, "create", "secret", "generic", "tool", "--from-literal=INJECTION64_PATH=/my/tool.so")
	n.apply(t, podManifest("p", injectLabel+", app: labelled", `{containers: [
		{name: named, IMAGE, command: [launch, "3", forever], envFrom: [{configMapRef: {name: name}}],
			resources: {limits: {GPU_LIMIT}}},
		{name: unnamed, IMAGE, command: [launch, "4", forever], envFrom: [{configMapRef: {name: absent, optional: true}}],
			resources: {limits: {GPU_LIMIT}}},
		{name: tool, IMAGE, command: [sh, -c, 'readlink $CUDA_INJECTION64_PATH; sleep 1000'],
			envFrom: [{configMapRef: {name: name}}, {prefix: CUDA_, secretRef: {name: tool}}]}]}`))

	for workload, launches := range map[string]float64{"mine": 3, "labelled": 4} {
		c.awaitValue(t, fmt.Sprintf(`sum(gpu_kernel_launches_total{namespace=%q, workload=%q})`, n.name, workload), launches)
	}
	testkit.Equal(t, "the tool that the driver loads", n.awaitLog(t, "p", "tool", "\n"), "/my/tool.so\n")
}

func TestTheSidecarHasNoAPIToken(t *testing.T) {
	c := sharedCluster(t)
	n := c.newNamespace(t)
	n.apply(t, podManifest("p", injectLabel, `{containers: [{name: main, IMAGE, command: [sleep, "1000"]}]}`))
	mounts := func(list string) string {
		return n.kubectl(t, "get", "pod/p", "--output=jsonpath={.spec."+list+"[*].volumeMounts[*].name}")
	}
	testkit.Contains(t, mounts("containers"), "kube-api-access")
	testkit.Contains(t, mounts("initContainers"), "gpulog")
	testkit.Equal(t, "our containers have it", strings.Contains(mounts("initContainers"), "kube-api-access"), false)
}

func TestASecretThatOnlyOurNamespaceHas(t *testing.T) {
	c := exclusiveCluster(t)
	c.installChart(t) // for the namespace
	ours := namespace{cluster: c, name: releaseNamespace}
	ours.kubectl(t, "create", "secret", "generic", "otlp-auth", "--from-literal=headers=key=hunter2")
	defer ours.kubectl(t, "delete", "secret/otlp-auth")

	const headers = `{"name":"OTEL_EXPORTER_OTLP_HEADERS",
		"valueFrom":{"secretKeyRef":{"name":"otlp-auth","key":"headers"}}}`
	c.installChart(t, "--set=otlp.endpoint=http://127.0.0.1:4318", "--set-json=otlp.env=["+headers+"]")
	n := c.newNamespace(t)
	startLabelledPod(t, n, "p", 12)
	c.awaitValue(t, launchesIn(n, "p"), 12)
}

func TestAnImageThatCannotBePulledNeverReachesPods(t *testing.T) {
	c := exclusiveCluster(t)
	c.installChart(t)
	upgrade := c.Command(t, "helm", installFlags("--set=image.repository=localhost:1/private", "--timeout=10s")...)
	output, err := upgrade.CombinedOutput()
	testkit.Equal(t, "the upgrade fails", err != nil, true)
	testkit.Contains(t, string(output), "pull-image")
	c.Kubectl(t, "delete", "job/gpu-exporter-pull-image", "--namespace="+releaseNamespace)

	c.awaitPolicies(t)
	n := c.newNamespace(t)
	added := addedImages(startLabelledPod(t, n, "after", 1))
	testkit.Equal(t, "the images added to a pod", added, []string{exporterRepository + ":" + firstTag})

	t.Log("a private registry")
	c.installChart(t, "--set=image.pullSecrets={registry}")
	lacking := startLabelledPod(t, n, "lacking", 1)
	testkit.Equal(t, "the images added to a pod with no secret", addedImages(lacking), nil)
	testkit.Equal(t, "the pods that are listed", len(n.pods(t, "gpu-exporter/skipped=no-pull-secret")), 1)

	n.kubectl(t, "patch", "serviceaccount/default", `--patch={"imagePullSecrets":[{"name":"registry"}]}`)
	c.await(t, "the service account's secret", func() error {
		p, err := n.admit(t, podManifest("p", injectLabel, `{containers: [{name: main, IMAGE}]}`))
		if err == nil && addedImages(p) == nil {
			err = fmt.Errorf("its labels are %v", p.Metadata.Labels)
		}
		return err
	})
}
