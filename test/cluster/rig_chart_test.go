//go:build cgo && linux

package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/kube"
)

const (
	release          = "gpu-exporter"
	releaseNamespace = "gpu-exporter"
)

// sharedCluster makes the test parallel, and returns the cluster with the chart installed as by installChart with no
// flags. The test must leave the release as it is.
func sharedCluster(t *testing.T) *cluster {
	t.Helper()
	t.Parallel()
	c := runningCluster(t)
	t.Cleanup(func() { c.showOnFailure(t, releaseNamespace) })

	c.releaseMutex.Lock()
	defer c.releaseMutex.Unlock()
	if !c.hasSharedRelease {
		c.installChart(t)
		c.hasSharedRelease = true
	}
	return c
}

// exclusiveCluster returns the cluster with no release, for a test that installs its own. No other test runs meanwhile.
func exclusiveCluster(t *testing.T) *cluster {
	t.Helper()
	t.Setenv("GPU_EXPORTER_EXCLUSIVE_TEST", t.Name()) // which panics if the test is parallel, now or later
	c := runningCluster(t)
	if c.hasSharedRelease {
		c.hasSharedRelease = false
		c.uninstallChart(t)
	}
	t.Cleanup(func() {
		c.showOnFailure(t, releaseNamespace)
		c.uninstallChart(t)
	})
	return c
}

// installFlags returns helm's arguments to install or upgrade the chart with testdata/values.yaml and some more flags.
func installFlags(flags ...string) []string {
	return slices.Concat([]string{
		"upgrade", "--install", "--reset-values", release, testkit.Path("helm", "gpu-exporter"),
		"--namespace=" + releaseNamespace, "--create-namespace",
		"--wait", "--timeout=" + kube.WaitLimit.String(),
		"--values=" + testdata("values.yaml"),
	}, flags)
}

// installChart installs or upgrades the chart, and returns helm's output. By then its pods are ready, its policies are
// in force, and Prometheus has its monitors and rules.
func (c *cluster) installChart(t *testing.T, flags ...string) string {
	t.Helper()
	output := c.Helm(t, installFlags(flags...)...)
	c.awaitPolicies(t)
	c.reloadPrometheus(t)
	return output
}

// uninstallChart removes the release, if there is one, and waits until its policies are no longer in force.
func (c *cluster) uninstallChart(t *testing.T) {
	t.Helper()
	c.Helm(t, "uninstall", release, "--namespace="+releaseNamespace, "--ignore-not-found",
		"--cascade=foreground", "--wait", "--timeout="+kube.WaitLimit.String())
	c.awaitPolicies(t)
	c.reloadPrometheus(t)
}

// awaitPolicies waits until the API server acts on all changes to mutating policies so far. It learns of them in order
// and with a delay, so this adds one more, and waits for that one's effect.
func (c *cluster) awaitPolicies(t *testing.T) {
	t.Helper()
	name := "marker-" + strings.ToLower(rand.Text())
	policy := strings.ReplaceAll(testkit.ReadFile(t, testdata("marker-policy.yaml")), "MARKER", name)
	c.KubectlOn(t, policy, "create")
	defer c.KubectlOn(t, policy, "delete", "--wait=false")

	probe := fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: probe, labels: {%s: unseen}},
		spec: {containers: [{name: main, image: %q}]}}`, name, workloadImage)
	c.await(t, "admission policies", func() error {
		admitted, err := namespace{cluster: c, name: "default"}.admit(t, "---\n"+probe)
		if err == nil && admitted.Metadata.Labels[name] != "seen" {
			return errors.New("the newest has no effect")
		}
		return err
	})
}
