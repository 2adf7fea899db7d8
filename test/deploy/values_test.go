//go:build cgo && linux

package deploy

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func checkTemplateIsInstall(t *testing.T, c cluster) {
	installed := c.Helm(t, "get", "manifest", "gpu-exporter", "-n=gpu-exporter")
	rendered := render(t, "--no-hooks", "--kube-version=1.34.3")
	testkit.Equal(t, "manifests", strings.TrimSpace(rendered), strings.TrimSpace(installed))
}

func checkCredentials(t *testing.T, c cluster) {
	values := testkit.File(t, "values.yaml", `
otlp:
  endpoint: http://collector:4318
  env:
    - {name: TOKEN, value: hunter2}
    - {name: OTEL_EXPORTER_OTLP_TRACES_HEADERS, value: key=hunter2}
    - {name: OTEL_EXPORTER_OTLP_LOGS_ENDPOINT, value: "https://user:hunter2@logs"}
    - {name: OTEL_EXPORTER_OTLP_COMPRESSION, value: gzip}
    - {name: OTEL_EXPORTER_OTLP_HEADERS, valueFrom: {secretKeyRef: {name: otlp-auth, key: headers}}}
`)
	testkit.Contains(t, testkit.Output(t, c.installChart(t, "--values", values)), "No credential is copied")
	var p pod
	testkit.Eventually(t, "the policy", func() bool {
		p = c.admit(t, "default", injectLabel, simplePod)
		return p.sidecar(t).getenv("OTEL_EXPORTER_OTLP_ENDPOINT") == "http://collector:4318"
	})

	testkit.Equal(t, "the pod has the credential", strings.Contains(fmt.Sprint(p.wholeSpec), "hunter2"), false)
	testkit.Equal(t, "a plain setting", p.sidecar(t).getenv("OTEL_EXPORTER_OTLP_COMPRESSION"), "gzip")
	testkit.Contains(t, fmt.Sprint(p.sidecar(t).Env), "name:otlp-auth optional:true")

	node := c.Kubectl(t, "get", "-n=gpu-exporter", "daemonset/gpu-exporter", "-o=jsonpath={..env}")
	testkit.Contains(t, node, "key=hunter2", `{"key":"headers","name":"otlp-auth"}`)
}

func checkPrivateRegistry(t *testing.T, c cluster) {
	testkit.Contains(t, testkit.Output(t, c.installChart(t, "--set=image.pullSecrets={ours}")), "the pull secret ours")
	withSecret := func(name string) pod {
		return c.admit(t, "default", injectLabel, "{imagePullSecrets: [{name: "+name+"}], containers: [{name: a, image: i}]}")
	}
	testkit.Eventually(t, "the policy", func() bool { return withSecret("theirs").skipped() == "no-pull-secret" })
	testkit.Contains(t, withSecret("theirs").Metadata.Annotations["gpu-exporter/skipped"], "pull secret ours")
	testkit.Equal(t, "a sidecar with the secret", withSecret("ours").hasSidecar(), true)

	testkit.Output(t, c.installChart(t, "--set=image.pullSecrets={ours}", "--set-json=sidecar.pullSecrets=[]"))
	testkit.Eventually(t, "the policy", func() bool { return withSecret("theirs").hasSidecar() })
}

// Each preset installs, and gives pods that the server admits.
func checkPresets(t *testing.T, c cluster) {
	c.KubectlOn(t, "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: nvidia}\nhandler: nvidia", "create")
	c.Kubectl(t, "label", "namespace/gpu-exporter", "resource.kubernetes.io/admin-access=true")

	want := map[string][]string{
		"dcgm":                     {"--dcgm", "--device.whole-node", "privileged:true", "runAsUser:0"},
		"gke":                      {"/home/kubernetes/bin/nvidia", "privileged:true", "cloud.google.com/gke-accelerator"},
		"gpu-operator":             {"nvidia.com/gpu.deploy.client:true", "runtimeClassName:nvidia"},
		"gpu-operator-before-26.7": {"nvidia.com/gpu.deploy.dcgm-exporter:true", "runtimeClassName:nvidia"},
		"gpu-operator-dra":         {"resourceClaimTemplateName:gpu-exporter", "claims:[map[name:gpus]]", "enable-dra"},
		"gpu-operator-nri":         {"nvidia.com/gpu.deploy.client:true"},
		"kube-prometheus-stack":    {"--kubernetes"},
		"mixed-fleet":              {"--dcgm", "operator:Gt values:[8]", "privileged:true"},
		"openshift":                {"privileged:true"},
	}
	for _, preset := range testkit.Must(filepath.Glob(chart + "/presets/*"))(t) {
		testkit.Output(t, c.installChart(t, "--values", preset))
		spec := c.Kubectl(t, "get", "-n=gpu-exporter", "daemonset/gpu-exporter", "-o=jsonpath={.spec.template.spec}")
		parts := testkit.Present(t, "expectations", want, strings.TrimSuffix(filepath.Base(preset), ".yaml"))
		testkit.Contains(t, fmt.Sprint(c.admit(t, "default", "", spec).wholeSpec), parts...)
	}
}

func checkEveryOption(t *testing.T, c cluster) {
	values := []string{"--values=testdata/every-option.yaml"}
	for _, preset := range []string{"kube-prometheus-stack", "gpu-operator-nri", "mixed-fleet", "openshift"} {
		values = append(values, "--values", chart+"/presets/"+preset+".yaml")
	}
	testkit.Output(t, c.installChart(t, values...))

	for object, parts := range map[string][]string{
		"daemonset/gpu-exporter": {
			"0.1.0@sha256:0123", `"on-daemonset":"1"`, `"on-pod":"1"`, "management.nvidia.com/gpu=all",
			`"mountPath":"/extra"`, `"name":"EXTRA"`, `"runAsGroup":7`,
			"--kubernetes.pod-metadata", "--waste.pod-labels=team,example.com/project", `"automountServiceAccountToken":true`,
			`"matchExpressions":[{"key":"pool","operator":"Exists"},{"key":"nvidia.com/gpu.compute.major","operator":"Gt"`,
		},
		"clusterrole/gpu-exporter":         {`"resources":["pods"]`},
		"daemonset/gpu-exporter-older":     {`"operator":"Lt"`, `"key":"pool"`, `"operator":"DoesNotExist"`},
		"service/gpu-exporter":             {`"on-service":"1"`, `"targetPort":"metrics"`},
		"networkpolicy/gpu-exporter":       {`"scraper":"1"`},
		"rolebinding/gpu-exporter":         {"system:openshift:scc:privileged"},
		"podmonitor/gpu-exporter":          {`"sampleLimit":111`, "node-target", "node-metric", `"on-monitor":"1"`},
		"podmonitor/gpu-exporter-sidecars": {`"sampleLimit":222`, "sidecar-target", "sidecar-metric"},
		"prometheusrule/gpu-exporter":      {`"release":"kube-prometheus-stack"`},
		"configmap/gpu-exporter-workload":  {`"grafana_dashboard":"1"`, `"grafana_folder":"GPUs"`},
	} {
		testkit.Contains(t, c.Kubectl(t, "get", "-n=gpu-exporter", object, "-o=jsonpath={@}"), parts...)
	}

	var p pod
	testkit.Eventually(t, "the policy", func() bool {
		p = c.admit(t, "default", injectLabel, `{containers: [{name: main, image: i, resources: {limits: {cpu: 1}}}]}`)
		return p.sidecar(t).getenv("GPU_EXPORTER_SCRAPERS") == "2"
	})
	testkit.Equal(t, "the sidecar's user", p.sidecar(t).SecurityContext.RunAsUser, 4321)
	testkit.Equal(t, "its resources", p.sidecar(t).Resources,
		resources{Requests: amounts{"cpu": "1", "memory": "256Mi"}, Limits: amounts{"memory": "256Mi"}})
	limited := c.limitedNamespace(t, []string{`{type: Container, default: {cpu: 500m}}`})
	testkit.Equal(t, "where a limit is the default", c.admit(t, limited, injectLabel, simplePod).sidecar(t).Resources,
		guaranteed(amounts{"cpu": "1", "memory": "256Mi"}))
	for name, want := range map[string]string{
		"GPULOG_MODE": "exact", "GPULOG_GRAPHS": "nodes", "NVTX_INJECTION64_PATH": library, "OPENCL_LAYERS": library,
		"GPULOG_NCCL": "off", "GPULOG_BLAME": "1",
	} {
		testkit.Equal(t, name, p.Spec.Containers[0].getenv(name), want)
	}
}

func checkBadValues(t *testing.T, c cluster) {
	for value, message := range map[string]string{
		"node.intervall=5s":                "intervall",
		"node.interval=soon":               "interval",
		"sidecar.port=70000":               "port",
		"sidecar.timers=sampled":           "light",
		"sidecar.skipContainers=(":         "skipContainers",
		"image.digest=latest":              "digest",
		"otlp.protocol=udp":                "protocol",
		"otlp.metrics=true":                "needs otlp.endpoint",
		"otlp.endpoint=https://user:key@c": "has a password",
		"networkPolicy.enabled=true":       "networkPolicy.from",
		"node.dra=true,node.pods=false":    "needs node.pods",
	} {
		out, err := c.installChart(t, "--set", value).CombinedOutput()
		testkit.Equal(t, value+" fails", err != nil, true)
		testkit.Contains(t, string(out), message)
	}
}
