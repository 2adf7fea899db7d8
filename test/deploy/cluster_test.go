//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// cluster is a real API server, with no controllers and no kubelet.
type cluster struct{ config string }

func startCluster(t *testing.T) cluster {
	dir, store, peer, api := testkit.MemoryDir(t), "http://"+testkit.Address(t), "http://"+testkit.Address(t), testkit.Address(t)
	_, port, _ := net.SplitHostPort(api)
	testkit.Start(t, tool(t, "etcd", "--data-dir", t.TempDir(), "--unsafe-no-fsync", "--listen-client-urls", store, "--advertise-client-urls", store, "--listen-peer-urls", peer))
	testkit.Output(t, tool(t, "openssl", "genrsa", "-out", dir+"/accounts.key", "2048"))
	testkit.Start(t, tool(t, "kube-apiserver", "--etcd-servers", store, "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--secure-port", port, "--cert-dir", dir,
		"--endpoint-reconciler-type=none", "--service-cluster-ip-range=10.0.0.0/24", "--allow-privileged", "--authorization-mode=RBAC",
		"--token-auth-file", testkit.File(t, "tokens", "token,admin,1,system:masters\n"), "--disable-admission-plugins=ServiceAccount",
		"--service-account-issuer=test", "--service-account-key-file", dir+"/accounts.key", "--service-account-signing-key-file", dir+"/accounts.key",
		"--feature-gates=MutatingAdmissionPolicy=true", "--runtime-config=admissionregistration.k8s.io/v1beta1=true"))
	c := cluster{testkit.File(t, "config", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: c,
  clusters: [{name: c, cluster: {server: "https://%s", certificate-authority: %s/apiserver.crt}}],
  users: [{name: u, user: {token: token}}], contexts: [{name: c, context: {cluster: c, user: u}}]}`, api, dir))}
	testkit.Eventually(t, "the API server", func() bool { return c.call(t, "", "kubectl", "get", "--raw=/readyz").Run() == nil })
	return c
}

func (c cluster) call(t *testing.T, input, name string, args ...string) *exec.Cmd {
	home := filepath.Dir(c.config)
	cmd := testkit.Command([]string{"KUBECONFIG=" + c.config, "HOME=" + home, "XDG_CACHE_HOME=" + home}, testkit.Program(t, name), args...)
	cmd.Stdin = strings.NewReader(input)
	return cmd
}

func (c cluster) install(t *testing.T, args ...string) *exec.Cmd {
	return c.call(t, "", "helm", append([]string{"upgrade", "--install", "--reset-values", "gpu-exporter", chart, "--namespace=gpu-exporter", "--create-namespace"}, args...)...)
}

type container struct {
	Name, RestartPolicy string
	Env                 []struct{ Name, Value string }
	Ports               []any
	ReadinessProbe      any
	VolumeMounts        []struct {
		MountPath string
		ReadOnly  bool
	}
}

type podSpec struct {
	InitContainers, Containers []container
	Volumes                    []struct{ EmptyDir map[string]string }
}

func (c container) env() map[string]string {
	env := map[string]string{}
	for _, v := range c.Env {
		env[v.Name] = v.Value
	}
	return env
}

// admit returns what the server makes of a pod in a namespace.
func (c cluster) admit(t *testing.T, namespace, labels, spec string) podSpec {
	t.Helper()
	pod := fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: p, labels: {%s}}\nspec: %s", labels, spec)
	var admitted struct{ Spec podSpec }
	testkit.Check(t, json.Unmarshal([]byte(testkit.Output(t, c.call(t, pod, "kubectl", "create", "-n", namespace, "--dry-run=server", "-o=json", "-f=-"))), &admitted))
	return admitted.Spec
}

func checkSidecar(t *testing.T, pod podSpec, workload string) {
	t.Helper()
	if len(pod.InitContainers) < 2 {
		t.Fatalf("no sidecar in %+v", pod)
	}
	install, sidecar, own := pod.InitContainers[0], pod.InitContainers[1], pod.Containers[0]
	testkit.Equal(t, "the added containers", []any{install.Name, install.RestartPolicy, sidecar.Name, sidecar.RestartPolicy, sidecar.ReadinessProbe, sidecar.env()["NVIDIA_VISIBLE_DEVICES"]},
		[]any{"gpu-exporter-install", "", "gpu-exporter", "Always", nil, "void"})
	env := own.env()
	testkit.Equal(t, "the workload's variables", []string{env["CUDA_INJECTION64_PATH"], env["GPULOG_DIR"], env["GPULOG_WORKLOAD"], env["LD_PRELOAD"]},
		[]string{"/opt/gpulog/lib/libgpulog.so", "/var/run/gpulog/logs", workload, ""})
	testkit.Contains(t, fmt.Sprint(own.VolumeMounts, pod.Volumes), "{/opt/gpulog true}", "{/var/run/gpulog false}", "medium:Memory sizeLimit:256Mi")
}

const (
	inject     = `gpu-exporter/inject: "true"`
	restricted = `image: i, securityContext: {runAsNonRoot: true, runAsUser: 1000, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}`
	plainPod   = `{containers: [{name: main, ` + restricted + `}]}`
)

func TestOnARealAPIServer(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	testkit.Output(t, c.call(t, `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "strict", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}`, "kubectl", "create", "-f=-"))
	injected := func(want bool) {
		testkit.Eventually(t, "the policy", func() bool { return len(c.admit(t, "strict", inject, plainPod).InitContainers) > 0 == want })
	}
	testkit.Contains(t, testkit.Output(t, c.install(t, "--set=otlp.endpoint=http://collector:4318")), "give its pods the label")
	injected(true)

	t.Run("injection", func(t *testing.T) {
		pod := c.admit(t, "strict", inject+", app: second, app.kubernetes.io/name: first", plainPod)
		checkSidecar(t, pod, "first")
		testkit.Equal(t, "the sidecar's variables", pod.InitContainers[1].env()["GPULOG_WORKLOAD"]+" "+pod.InitContainers[1].env()["OTEL_EXPORTER_OTLP_ENDPOINT"], "first http://collector:4318")
		testkit.Equal(t, "a pod with no label", len(c.admit(t, "strict", "app: a", plainPod).InitContainers), 0)

		pod = c.admit(t, "default", inject+", app: a", `{hostNetwork: true, volumes: [{name: v}], initContainers: [{name: own, image: i}], containers: [
  {name: main, image: i, env: [{name: GPULOG_WORKLOAD, value: mine}], volumeMounts: [{name: v, mountPath: /v}]},
  {name: other, image: i, env: [{name: CUDA_INJECTION64_PATH, value: /theirs.so}]}]}`)
		checkSidecar(t, pod, "mine")
		testkit.Equal(t, "what was there", []any{pod.InitContainers[2].Name, len(pod.Containers[0].VolumeMounts), pod.Containers[1].env()["CUDA_INJECTION64_PATH"], len(pod.InitContainers[1].Ports)},
			[]any{"own", 3, "/theirs.so", 0})
		testkit.Equal(t, "a pod that uses our names", len(c.admit(t, "default", inject, `{volumes: [{name: gpulog}], containers: [{name: main, image: i}]}`).InitContainers), 0)
	})

	t.Run("examples", func(t *testing.T) {
		for example, path := range map[string]string{"vllm": "{.spec.template.spec}", "pytorchjob": "{.spec.pytorchReplicaSpecs.Worker.template.spec}"} {
			built := testkit.Output(t, tool(t, "kubectl", "kustomize", testkit.Path("deploy", "examples", example)))
			testkit.Contains(t, built, inject)
			pod := c.admit(t, "default", inject, testkit.Output(t, c.call(t, built, "kubectl", "annotate", "--local", "-f=-", "a=b", "-o=jsonpath="+path)))
			checkSidecar(t, pod, map[string]string{"vllm": "vllm", "pytorchjob": "train"}[example])
			testkit.Equal(t, "one sidecar, and the container's name", []any{len(pod.InitContainers), pod.Containers[0].Name}, []any{2, strings.TrimSuffix(example, "job")})
		}
		testkit.Output(t, c.call(t, "", "kubectl", "apply", "--dry-run=server", "-k", testkit.Path("deploy", "examples", "vllm")))
		testkit.Output(t, c.call(t, "", "kubectl", "apply", "--dry-run=server", "-f", testkit.Path("deploy", "manifests")))
	})

	t.Run("every option", func(t *testing.T) {
		for _, kind := range []string{"PodMonitor", "PrometheusRule"} { // stand-ins for the Prometheus Operator's
			testkit.Output(t, c.call(t, fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %ss.monitoring.coreos.com}
spec: {group: monitoring.coreos.com, scope: Namespaced, names: {kind: %s, plural: %[1]ss}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}`, strings.ToLower(kind), kind), "kubectl", "create", "-f=-"))
		}
		testkit.Output(t, c.call(t, "", "kubectl", "wait", "--for=condition=established", "crd", "--all"))
		args := []string{"--set=node.dra=true,node.processes=true,node.mig=true,node.kernelLog=true,node.tls.secretName=s,node.tls.serverName=n,sidecar.nvtx=true,sidecar.opencl=true"}
		for _, preset := range testkit.Must(filepath.Glob(chart + "/presets/*"))(t) {
			args = append(args, "--values", preset)
		}
		testkit.Output(t, c.install(t, args...))
		testkit.Contains(t, testkit.Output(t, c.call(t, "", "kubectl", "get", "-n=gpu-exporter", "--show-labels", "daemonsets,podmonitors,prometheusrules,configmaps")),
			"gpu-exporter-older", "nvidia.com/gpu.deploy.dcgm-exporter=true", "gpu-exporter-sidecars", "release=kube-prometheus-stack", "gpu-exporter-workload", "grafana_dashboard=1")
	})

	t.Run("bad values", func(t *testing.T) {
		for value, says := range map[string]string{
			"node.intervall=5s": "intervall", "node.interval=soon": "interval", "sidecar.port=70000": "port", "otlp.protocol=udp": "protocol",
			"otlp.metrics=true": "needs otlp.endpoint", "node.dra=true,node.pods=false": "needs node.pods",
		} {
			out, err := c.install(t, "--set", value).CombinedOutput()
			testkit.Equal(t, value+" fails", err != nil, true)
			testkit.Contains(t, string(out), says)
		}
	})

	// Without the kubelet's socket the DaemonSet is restricted too.
	testkit.Output(t, c.install(t, "--set=sidecar.inject=false,node.pods=false"))
	injected(false)
	c.admit(t, "strict", "", testkit.Output(t, c.call(t, "", "kubectl", "get", "-n=gpu-exporter", "daemonset/gpu-exporter", "-o=jsonpath={.spec.template.spec}")))
}
