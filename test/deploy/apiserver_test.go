//go:build cgo && linux

package deploy

import (
	"os/exec"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit/kube"
)

// cluster is a real Kubernetes API server, with no controllers and no kubelet.
type cluster struct{ *kube.Server }

func startCluster(t *testing.T) cluster {
	c := cluster{kube.Start(t, kube.Options{Flags: []string{"--disable-admission-plugins=ServiceAccount"}})}
	c.AddMonitoringKinds(t)
	return c
}

// namespace makes one with some more metadata, in YAML, and returns its name.
func (c cluster) namespace(t *testing.T, metadata string) string {
	t.Helper()
	manifest := "apiVersion: v1\nkind: Namespace\nmetadata: {generateName: tenant-, " + metadata + "}"
	return c.KubectlOn(t, manifest, "create", "-o=jsonpath={.metadata.name}")
}

// installChart returns the command that installs the chart, or changes its values. Nothing here could run its hook.
func (c cluster) installChart(t *testing.T, values ...string) *exec.Cmd {
	args := []string{
		"upgrade", "--install", "--reset-values", "gpu-exporter", chart,
		"--namespace=gpu-exporter", "--create-namespace", "--no-hooks",
	}
	return c.Command(t, "helm", append(args, values...)...)
}
