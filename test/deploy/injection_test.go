//go:build cgo && linux

package deploy

import (
	"fmt"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// crowdedPod already has some of everything that injection adds.
const crowdedPod = `{volumes: [{name: v}], initContainers: [{name: own, image: i}], containers: [
  {name: main, image: i, env: [{name: GPULOG_WORKLOAD, value: mine}], volumeMounts: [{name: v, mountPath: /v}]},
  {name: other, image: i, env: [{name: CUDA_INJECTION64_PATH, value: /theirs.so}]}]}`

func checkSidecar(t *testing.T, p pod, workload string) {
	t.Helper()
	sidecar := p.sidecar(t)
	testkit.Equal(t, "the sidecar's name", sidecar.Name, "gpu-exporter")
	testkit.Equal(t, "the sidecar's restart policy", sidecar.RestartPolicy, "Always")
	testkit.Equal(t, "the sidecar's readiness probe", sidecar.ReadinessProbe, nil)
	testkit.Equal(t, "the sidecar's GPUs", sidecar.getenv("NVIDIA_VISIBLE_DEVICES"), "void")

	installer := p.Spec.InitContainers[0]
	testkit.Equal(t, "the installer's name", installer.Name, "gpu-exporter-install")
	testkit.Equal(t, "the installer's restart policy", installer.RestartPolicy, "")

	own := p.Spec.Containers[0]
	for name, want := range map[string]string{
		"CUDA_INJECTION64_PATH": library,
		"GPULOG_DIR":            "/.gpulog/shared/logs",
		"GPULOG_WORKLOAD":       workload,
		"GPULOG_MODE":           "",
		"LD_PRELOAD":            "",
	} {
		testkit.Equal(t, "the workload's "+name, own.getenv(name), want)
	}
	testkit.Contains(t, fmt.Sprint(own.VolumeMounts), "{/.gpulog/library true}", "{/.gpulog/shared false}")
	testkit.Contains(t, fmt.Sprint(p.Spec.Volumes), "medium:Memory sizeLimit:256Mi")
}

func checkInjection(t *testing.T, c cluster) {
	p := c.admit(t, "strict", injectLabel+", app: a", restrictedPod)
	checkSidecar(t, p, "a")
	testkit.Equal(t, "the sidecar's workload", p.sidecar(t).getenv("GPULOG_WORKLOAD"), "a")

	p = c.admit(t, "default", injectLabel+", app: a", crowdedPod)
	checkSidecar(t, p, "mine")
	testkit.Equal(t, "its own init container", p.Spec.InitContainers[2].Name, "own")
	testkit.Equal(t, "its own mount and our two", len(p.Spec.Containers[0].VolumeMounts), 3)
	testkit.Equal(t, "containers with the library", p.withLibrary(), []string{"own", "main"})
}

func checkOptingIn(t *testing.T, c cluster) {
	const (
		withGPU    = `{containers: [{name: main, image: i, resources: {limits: {nvidia.com/gpu: 1}}}]}`
		withNoGPUs = `{containers: [{name: main, image: i, resources: {limits: {nvidia.com/gpu: 0}}}]}`
		withMIG    = `{containers: [{name: main, image: i}],
			initContainers: [{name: build, image: i, resources: {limits: {nvidia.com/mig-1g.10gb: 1}}}]}`
		withClaim = `{resourceClaims: [{name: g, resourceClaimName: g}], containers: [{name: main, image: i}]}`
	)
	optedIn := c.namespace(t, "labels: {"+injectLabel+"}")
	for name, p := range map[string]struct {
		namespace, labels, spec string
		want                    bool
	}{
		"no label":                 {"default", "", withGPU, false},
		"a GPU":                    {optedIn, "", withGPU, true},
		"MIG in an init container": {optedIn, "", withMIG, true},
		"a claim":                  {optedIn, "", withClaim, true},
		"no GPU":                   {optedIn, "", simplePod, false},
		"zero GPUs":                {optedIn, "", withNoGPUs, false},
		"opted out":                {optedIn, `gpu-exporter/inject: "false"`, withGPU, false},
		"both labels":              {optedIn, injectLabel, simplePod, true},
	} {
		admitted := c.admit(t, p.namespace, p.labels, p.spec)
		testkit.Equal(t, name, admitted.hasSidecar(), p.want)
		testkit.Equal(t, name+": the monitor's label", admitted.Metadata.Labels["gpu-exporter/inject"] == "true", p.want)
		testkit.Equal(t, name+": skipped", admitted.skipped(), "")
	}
}

func checkNames(t *testing.T, c cluster) {
	const (
		ray = "app.kubernetes.io/name: kuberay, ray.io/cluster: "
		job = "batch.kubernetes.io/job-name: "
	)
	for labels, want := range map[string]string{
		"other: x": "",
		"app: second, app.kubernetes.io/name: first":                              "first",
		"gpu-exporter/workload: mine, " + ray + "a":                               "mine",
		ray + "batch-embed":                                                       "batch-embed",
		ray + "chat-vllm2":                                                        "chat-vllm2",
		ray + `chat-vllm2-x7k2p, ray.io/serve: "true"`:                            "chat-vllm2",
		ray + `chat-raycluster-x7k2p, ray.io/serve: "false"`:                      "chat",
		ray + "finetune-raycluster-x7k2p":                                         "finetune",
		ray + "nightly-29876543-x7k2p":                                            "nightly",
		"jobset.sigs.k8s.io/jobset-name: llama, " + job + "llama-workers-0":       "llama",
		"leaderworkerset.sigs.k8s.io/name: llama405, app: vllm":                   "llama405",
		"app.kubernetes.io/name: trainer, training.kubeflow.org/job-name: exp-17": "exp-17",
		"app: trainer, volcano.sh/job-name: exp-18":                               "exp-18",
		"app: jobs, " + job + "nightly-29876543":                                  "nightly",
		"app: sweep, " + job + "sweep-x7k2p":                                      "sweep",
		job + "run-20270103":                                                      "run-20270103",
	} {
		p := c.admit(t, "default", injectLabel+", "+labels, simplePod)
		testkit.Equal(t, labels, p.Spec.Containers[0].getenv("GPULOG_WORKLOAD"), want)
	}
}

func checkAnnotations(t *testing.T, c cluster) {
	const annotations = `gpu-exporter/workload: "Llama 3, \"70B\"", gpu-exporter/port: "9999", gpu-exporter/cpu: 100m,
		gpu-exporter/memory: 1Gi, gpu-exporter/volume-mib: "64", gpu-exporter/timers: exact, gpu-exporter/nvtx: "true",
		gpu-exporter/opencl: "true", gpu-exporter/blame: "true", gpu-exporter/nccl: "false", gpu-exporter/containers: "b, c"`
	const spec = `{containers: [{name: a, image: i}, {name: b, image: i, resources: {limits: {cpu: 1}}},
		{name: c, image: i}]}`

	p := c.admitAnnotated(t, "default", injectLabel+", app: a", annotations, spec)
	testkit.Equal(t, "containers with the library", p.withLibrary(), []string{"b", "c"})
	testkit.Equal(t, "port", p.sidecar(t).Ports[0].ContainerPort, 9999)
	testkit.Equal(t, "resources", p.sidecar(t).Resources, guaranteed(amounts{"cpu": "100m", "memory": "1Gi"}))
	testkit.Contains(t, fmt.Sprint(p.Spec.Volumes), "sizeLimit:64Mi")
	for name, want := range map[string]string{
		"GPULOG_WORKLOAD":       `Llama 3, "70B"`,
		"GPULOG_BUDGET":         "63",
		"GPULOG_MODE":           "exact",
		"NVTX_INJECTION64_PATH": library,
		"OPENCL_LAYERS":         library,
		"GPULOG_BLAME":          "1",
		"GPULOG_NCCL":           "off",
	} {
		testkit.Equal(t, name, p.Spec.Containers[1].getenv(name), want)
	}

	for _, bad := range [][2]string{
		{"port", "80"}, {"port", "70000"}, {"port", "http"}, {"cpu", "lots"}, {"cpu", "-1"}, {"memory", "1Mi"},
		{"volume-mib", "1Gi"}, {"timers", "Exact"}, {"nvtx", "yes"}, {"opencl", ""}, {"containers", "main,mian"},
		{"blame", "1"}, {"nccl", "off"},
	} {
		key := "gpu-exporter/" + bad[0]
		p := c.admitAnnotated(t, "default", injectLabel, fmt.Sprintf("%s: %q", key, bad[1]), simplePod)
		testkit.Equal(t, fmt.Sprint(bad), p.skipped(), "bad-annotation")
		testkit.Contains(t, p.Metadata.Annotations["gpu-exporter/skipped"], key)
	}
}

func checkPorts(t *testing.T, c cluster) {
	for use, want := range map[string]int{
		"ports: [{containerPort: 8000}]":                                              9402,
		"ports: [{containerPort: 9402}, {containerPort: 9403}]":                       9404,
		"command: [serve, --port=9402]":                                               9403,
		"args: ['0.0.0.0:9402']":                                                      9403,
		"env: [{name: MASTER_PORT, value: '9402'}]":                                   9403,
		"livenessProbe: {tcpSocket: {port: 9402}}":                                    9403,
		"readinessProbe: {httpGet: {port: http}}, startupProbe: {grpc: {port: 9402}}": 9403,
	} {
		sidecar := c.admit(t, "default", injectLabel, "{containers: [{name: main, image: i, "+use+"}]}").sidecar(t)
		testkit.Equal(t, use, sidecar.Ports[0].ContainerPort, want)
		testkit.Equal(t, use, sidecar.getenv("GPU_EXPORTER_PORT"), fmt.Sprint(want))
	}

	taken := c.admitAnnotated(t, "default", injectLabel, `gpu-exporter/port: "8000"`,
		`{containers: [{name: main, image: i, ports: [{containerPort: 8000}]}]}`)
	testkit.Equal(t, "a chosen port that the pod declares", taken.skipped(), "bad-annotation")

	p := c.admit(t, "default", injectLabel, `{hostNetwork: true, containers: [{name: main, image: i}]}`)
	testkit.Equal(t, "ports on the host's network", len(p.sidecar(t).Ports), 0)
	testkit.Equal(t, "the annotation", p.Metadata.Annotations["gpu-exporter/port"], "9402")
}

func checkMesh(t *testing.T, c cluster) {
	p := c.admit(t, "default", injectLabel, `{
		initContainers: [{name: istio-init, image: i}, {name: linkerd-proxy, image: i, restartPolicy: Always}],
		containers: [{name: istio-proxy, image: i, securityContext: {runAsUser: 1337}}, {name: main, image: i}]}`)
	testkit.Equal(t, "containers with the library", p.withLibrary(), []string{"main"})
	testkit.Equal(t, "the proxy's mounts", len(p.Spec.Containers[0].VolumeMounts), 0)
	testkit.Equal(t, "the sidecar's user", p.sidecar(t).SecurityContext.RunAsUser, imageUser)
}

func checkUsers(t *testing.T, c cluster) {
	openShift := c.namespace(t, "annotations: {openshift.io/sa.scc.uid-range: 1000660000/10000}")
	for name, p := range map[string]struct {
		namespace, settings string
		user, group         int
	}{
		"by default":            {"default", "", imageUser, imageUser},
		"beside root":           {"default", "securityContext: {runAsUser: 0},", imageUser, imageUser},
		"the pod's own":         {"default", "securityContext: {runAsUser: 1234, runAsGroup: 99},", 1234, 99},
		"OpenShift":             {openShift, "", 1000660000, 1000660000},
		"with users of its own": {openShift, "hostUsers: false,", imageUser, imageUser},
	} {
		admitted := c.admit(t, p.namespace, injectLabel, "{"+p.settings+" containers: [{name: main, image: i}]}")
		for _, ours := range []container{admitted.sidecar(t), admitted.Spec.InitContainers[0]} {
			security := ours.SecurityContext
			testkit.Equal(t, name, []int{security.RunAsUser, security.RunAsGroup}, []int{p.user, p.group})
			testkit.Equal(t, name+": has a seccomp profile", security.SeccompProfile != nil, p.namespace != openShift)
		}
	}
}

func checkEnvFrom(t *testing.T, c cluster) {
	p := c.admit(t, "default", injectLabel+", app: a", `{containers: [
		{name: main, image: i, envFrom: [
			{configMapRef: {name: first}}, {prefix: "OTHER_(", configMapRef: {name: no-match}},
			{prefix: CUDA_INJECTION64_PATH, configMapRef: {name: no-key}}, {prefix: CUDA_, secretRef: {name: last}}]},
		{name: own, image: i, envFrom: [{configMapRef: {name: first}}], env: [{name: CUDA_INJECTION64_PATH, value: /a.so}]},
		{name: plain, image: i}]}`)

	main := p.Spec.Containers[0]
	testkit.Equal(t, "its library", main.getenv("CUDA_INJECTION64_PATH"), "/.gpulog/library/containers/main/libgpulog.so")
	testkit.Equal(t, "its name", main.getenv("GPULOG_WORKLOAD"), "")
	testkit.Equal(t, "the sidecar's name for it", p.sidecar(t).getenv("GPULOG_WORKLOAD"), "a")
	testkit.Equal(t, "containers with the library itself", p.withLibrary(), []string{"plain"})

	from := func(variable, kind, name, key string) envVar {
		reference := map[string]any{"name": name, "key": key, "optional": true}
		return envVar{Name: variable, ValueFrom: map[string]map[string]any{kind: reference}}
	}
	testkit.Equal(t, "the installer's variables", p.Spec.InitContainers[0].Env[1:], []envVar{
		{Name: "GPULOG_LINK.main.0", Value: library},
		from("GPULOG_LINK.main.1", "configMapKeyRef", "first", "CUDA_INJECTION64_PATH"),
		from("GPULOG_LINK.main.4", "secretKeyRef", "last", "INJECTION64_PATH"),
	})
}

// otherPolicy merges a label and a budget into each pod, before or after ours runs. Until Kubernetes 1.36 that fails if
// the name of a variable is repeated.
const otherPolicy = `
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicy
metadata: {name: other}
spec:
  reinvocationPolicy: IfNeeded
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  mutations:
    - patchType: ApplyConfiguration
      applyConfiguration:
        expression: >-
          Object{
            metadata: Object.metadata{labels: {"other": "seen"}},
            spec: Object.spec{resources: Object.spec.resources{requests: {"cpu": "8"}}}
          }
---
apiVersion: admissionregistration.k8s.io/v1beta1
kind: MutatingAdmissionPolicyBinding
metadata: {name: other}
spec: {policyName: other}
`

func checkAnotherPolicy(t *testing.T, c cluster) {
	c.KubectlOn(t, otherPolicy, "create")
	defer c.KubectlOn(t, otherPolicy, "delete")
	testkit.Eventually(t, "the other policy", func() bool {
		p, err := c.tryToAdmit(t, "default", "", "", simplePod)
		return err == nil && p.Metadata.Labels["other"] == "seen"
	})

	p := c.admit(t, "default", injectLabel, `{containers: [{name: main, image: i, envFrom: [{secretRef: {name: s}}]}]}`)
	testkit.Equal(t, "a sidecar", p.hasSidecar(), true)

	p = c.admit(t, "default", injectLabel, `{containers: [{name: main, image: i, resources: {limits: {cpu: 8}}}]}`)
	testkit.Equal(t, "a pod that fills that budget has a sidecar, or says why not", p.hasSidecar(), p.skipped() == "")
}
