//go:build cgo && linux

package deploy

import (
	"os"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestPlainManifestsAreTheCharts(t *testing.T) {
	manifests := testkit.Output(t, tool(t, "helm", "template", "gpu-exporter", chart, "--namespace=gpu-exporter",
		"--api-versions=admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy"))
	node, injection, _ := strings.Cut(manifests, "---\n# Source: gpu-exporter/templates/injection.yaml\n")
	const title = "# `go test ./test/deploy -update` writes this from the chart.\n"
	testkit.Golden(t, testkit.Path("deploy", "manifests", "node.yaml"), title+node)
	testkit.Golden(t, testkit.Path("deploy", "manifests", "injection.yaml"), title+injection)
}

func TestTheComponentIsTheCharts(t *testing.T) {
	copied := t.TempDir()
	testkit.Check(t, os.CopyFS(copied, os.DirFS(chart)))
	testkit.Check(t, os.WriteFile(copied+"/templates/component.yaml", testkit.Must(os.ReadFile("testdata/component.tpl"))(t), 0o644))
	_, component, _ := strings.Cut(testkit.Output(t, tool(t, "helm", "template", copied, "--show-only=templates/component.yaml")), "component.yaml\n")
	testkit.Golden(t, testkit.Path("deploy", "kustomize", "kustomization.yaml"), component)
}

func TestRules(t *testing.T) {
	path := testkit.Path("deploy", "rules_test.yaml")
	testkit.Output(t, tool(t, "promtool", "test", "rules", path))
	tests := string(testkit.Must(os.ReadFile(path))(t))
	for _, rule := range strings.Split(string(testkit.Must(os.ReadFile(chart+"/rules.yaml"))(t)), "- alert: ")[1:] {
		testkit.Contains(t, tests, strings.Fields(rule)[0])
		testkit.Contains(t, rule, "action: ")
	}
}

func TestComposeHasAValidPrometheus(t *testing.T) {
	testkit.Contains(t, testkit.Output(t, tool(t, "promtool", "check", "config", testkit.Path("deploy", "compose", "prometheus.yaml"))), "SUCCESS")
}
