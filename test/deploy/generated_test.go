//go:build cgo && linux

package deploy

import (
	"os"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestPlainManifestsAreTheCharts(t *testing.T) {
	const title = "# `go test ./test/deploy -update` writes this from the chart.\n"

	manifests := render(t, "--no-hooks", "--kube-version=1.34.0")
	node, injection, _ := strings.Cut(manifests, "---\n# Source: gpu-exporter/templates/injection.yaml\n")
	testkit.Golden(t, testkit.Path("deploy", "manifests", "node.yaml"), title+node)
	testkit.Golden(t, testkit.Path("deploy", "manifests", "injection.yaml"), title+injection)
}

// The Kustomize component is rendered by one more template, in a copy of the chart.
func TestTheComponentIsTheCharts(t *testing.T) {
	copied := t.TempDir()
	testkit.Check(t, os.CopyFS(copied, os.DirFS(chart)))
	template := testkit.ReadFile(t, "testdata/component.tpl")
	testkit.Check(t, os.WriteFile(copied+"/templates/component.yaml", []byte(template), 0o644))

	rendered := runTool(t, "helm", "template", copied, "--show-only=templates/component.yaml",
		"--set=sidecar.scrapers=1")
	_, component, _ := strings.Cut(rendered, "component.yaml\n")
	testkit.Golden(t, testkit.Path("deploy", "kustomize", "kustomization.yaml"), component)
}

func TestThePlainRulesAreTheCharts(t *testing.T) {
	const title = "# `go test ./test/deploy -update` writes this from rules/, with the chart's default values.\n"
	testkit.Golden(t, rulesFile, title+renderRules(t))
}

func TestComposeHasAValidPrometheus(t *testing.T) {
	config := testkit.Path("deploy", "compose", "prometheus.yaml")
	testkit.Contains(t, runTool(t, "promtool", "check", "config", config), "SUCCESS")
}
