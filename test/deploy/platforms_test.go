//go:build cgo && linux

package deploy

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestOpenShiftChoosesTheSidecarsUser(t *testing.T) {
	render := func(args ...string) string {
		common := []string{
			"template", chart, "--show-only=templates/injection.yaml",
			"--api-versions=admissionregistration.k8s.io/v1beta1/MutatingAdmissionPolicy",
		}
		return runTool(t, "helm", append(common, args...)...)
	}
	testkit.Contains(t, render(), `"runAsUser": dyn(65532)`, `"runAsNonRoot": dyn(true)`)

	onOpenShift := render("--api-versions=security.openshift.io/v1")
	testkit.Contains(t, onOpenShift, `"allowPrivilegeEscalation": dyn(false)`)
	testkit.Equal(t, "settings of the user", strings.Count(onOpenShift, "runAs"), 0)
}

// An older Prometheus Operator's schema lacks the field, so it is there only when asked for.
func TestNativeHistogramsAreScrapedWhenAskedFor(t *testing.T) {
	for setting, want := range map[string]int{"false": 0, "true": 1} {
		monitors := runTool(t, "helm", "template", chart, "--show-only=templates/monitoring.yaml",
			"--set=monitoring.podMonitors=true,monitoring.nativeHistograms="+setting)
		testkit.Equal(t, "monitors with "+setting, strings.Count(monitors, "\n  scrapeNativeHistograms: true\n"), want)
	}
}
