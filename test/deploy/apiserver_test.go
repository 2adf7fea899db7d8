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

const kubeconfigTemplate = `
apiVersion: v1
kind: Config
current-context: c
clusters: [{name: c, cluster: {server: "https://%s", certificate-authority: %s/apiserver.crt}}]
users: [{name: u, user: {token: token}}]
contexts: [{name: c, context: {cluster: c, user: u}}]
`

// cluster is a real Kubernetes API server, with no controllers and no kubelet.
type cluster struct {
	kubeconfig string // a path
}

// startEtcd returns the URL for its clients.
func startEtcd(t *testing.T) string {
	url := "http://" + testkit.Address(t)
	testkit.Start(t, tool(t, "etcd",
		"--data-dir", t.TempDir(),
		"--unsafe-no-fsync",
		"--listen-client-urls", url,
		"--advertise-client-urls", url,
		"--listen-peer-urls", "http://"+testkit.Address(t),
	))
	return url
}

func startCluster(t *testing.T) cluster {
	etcd := startEtcd(t)

	certificates := testkit.MemoryDir(t)
	accountsKey := certificates + "/accounts.key"
	runTool(t, "openssl", "genrsa", "-out", accountsKey, "2048")

	address := testkit.Address(t)
	_, port, _ := net.SplitHostPort(address)
	testkit.Start(t, tool(t, "kube-apiserver",
		"--etcd-servers", etcd,
		"--bind-address=127.0.0.1",
		"--advertise-address=127.0.0.1",
		"--secure-port", port,
		"--cert-dir", certificates,
		"--endpoint-reconciler-type=none",
		"--service-cluster-ip-range=10.0.0.0/24",
		"--allow-privileged",
		"--authorization-mode=RBAC",
		"--token-auth-file", testkit.File(t, "tokens", "token,admin,1,system:masters\n"),
		"--disable-admission-plugins=ServiceAccount",
		"--service-account-issuer=test",
		"--service-account-key-file", accountsKey,
		"--service-account-signing-key-file", accountsKey,
		"--feature-gates=MutatingAdmissionPolicy=true",
		"--runtime-config=admissionregistration.k8s.io/v1beta1=true",
	))

	c := cluster{kubeconfig: testkit.File(t, "config", fmt.Sprintf(kubeconfigTemplate, address, certificates))}
	testkit.Eventually(t, "the API server", func() bool {
		return c.command(t, "kubectl", "get", "--raw=/readyz").Run() == nil
	})
	return c
}

// command returns a call of a client of this cluster, which keeps away from the developer's own files.
func (c cluster) command(t *testing.T, name string, args ...string) *exec.Cmd {
	home := filepath.Dir(c.kubeconfig)
	env := []string{"KUBECONFIG=" + c.kubeconfig, "HOME=" + home, "XDG_CACHE_HOME=" + home}
	return testkit.Command(env, testkit.Program(t, name), args...)
}

func (c cluster) kubectl(t *testing.T, args ...string) string {
	t.Helper()
	return testkit.Output(t, c.command(t, "kubectl", args...))
}

// kubectlOn runs kubectl on a manifest.
func (c cluster) kubectlOn(t *testing.T, manifest string, args ...string) string {
	t.Helper()
	cmd := c.command(t, "kubectl", append(args, "-f=-")...)
	cmd.Stdin = strings.NewReader(manifest)
	return testkit.Output(t, cmd)
}

// installChart returns the command that installs the chart, or changes its values.
func (c cluster) installChart(t *testing.T, values ...string) *exec.Cmd {
	args := []string{
		"upgrade", "--install", "--reset-values", "gpu-exporter", chart,
		"--namespace=gpu-exporter", "--create-namespace",
	}
	return c.command(t, "helm", append(args, values...)...)
}

// admit returns what the server makes of a pod, which it must accept. Labels and spec are YAML.
func (c cluster) admit(t *testing.T, namespace, labels, spec string) podSpec {
	t.Helper()
	pod := fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {name: p, labels: {%s}}\nspec: %s", labels, spec)
	answer := c.kubectlOn(t, pod, "create", "-n", namespace, "--dry-run=server", "-o=json")

	var admitted struct{ Spec podSpec }
	testkit.Check(t, json.Unmarshal([]byte(answer), &admitted))
	return admitted.Spec
}

type podSpec struct {
	InitContainers []container
	Containers     []container
	Volumes        []struct{ EmptyDir map[string]string }
}

type container struct {
	Name           string
	RestartPolicy  string
	Env            []struct{ Name, Value string }
	Ports          []any
	ReadinessProbe any
	VolumeMounts   []struct {
		MountPath string
		ReadOnly  bool
	}
}

// getenv returns a variable's value. As in Kubernetes, the last of one name counts.
func (c container) getenv(name string) string {
	value := ""
	for _, variable := range c.Env {
		if variable.Name == name {
			value = variable.Value
		}
	}
	return value
}
