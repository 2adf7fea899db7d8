//go:build cgo && linux

package deploy

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// render returns what `helm template` gives.
func render(t *testing.T, args ...string) string {
	t.Helper()
	return runTool(t, "helm", append([]string{"template", "gpu-exporter", chart, "--namespace=gpu-exporter"}, args...)...)
}

func TestWithNoClusterTheKubernetesVersionChoosesThePolicy(t *testing.T) {
	const (
		stable = "apiVersion: admissionregistration.k8s.io/v1\nkind: MutatingAdmissionPolicy\n"
		beta   = "apiVersion: admissionregistration.k8s.io/v1beta1\nkind: MutatingAdmissionPolicy\n"
	)
	testkit.Contains(t, render(t), stable)
	testkit.Contains(t, render(t, "--set=sidecar.inject=true"), stable)
	testkit.Contains(t, render(t, "--kube-version=1.35.2-gke.1"), beta)

	// As Argo CD does, the second lists the kinds of a cluster, which lacks the policy.
	for _, flag := range []string{"--kube-version=1.33.0", "--api-versions=apps/v1/DaemonSet"} {
		testkit.Equal(t, flag, strings.Contains(render(t, flag), "MutatingAdmissionPolicy"), false)
	}
}

func TestOpenShiftChoosesTheUsersOfTheChartsOwnPods(t *testing.T) {
	own := []string{"--show-only=templates/daemonset.yaml", "--show-only=templates/image-check.yaml"}
	testkit.Equal(t, "users", strings.Count(render(t, append(own, "--set=node.pods=false")...), "runAsUser: 65532"), 2)
	onOpenShift := render(t, append(own, "--set=node.pods=false,openshift=true")...)
	testkit.Equal(t, "users on OpenShift", strings.Count(onOpenShift, "runAs"), 0)

	out, err := tool(t, "helm", "template", chart, "--api-versions=security.openshift.io/v1").CombinedOutput()
	testkit.Equal(t, "it fails if the value is forgotten", err != nil, true)
	testkit.Contains(t, string(out), "presets/openshift.yaml")
}

// An older Prometheus Operator's schema lacks the field, so it is there only when asked for.
func TestNativeHistogramsAreScrapedWhenAskedFor(t *testing.T) {
	for setting, want := range map[string]int{"false": 0, "true": 1} {
		monitors := runTool(t, "helm", "template", chart, "--show-only=templates/monitoring.yaml",
			"--set=monitoring.podMonitors=true,monitoring.nativeHistograms="+setting)
		testkit.Equal(t, "monitors with "+setting, strings.Count(monitors, "\n  scrapeNativeHistograms: true\n"), want)
	}
}
