//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestRulesWithChangedValues(t *testing.T) {
	rules := renderRules(t, "--values=testdata/changed-rules/values.yaml",
		"--set=monitoring.alerts.GPUStraggler.threshold=0.5") // which arrives as a string
	folder := filepath.Dir(testkit.File(t, "rules.yaml", rules))
	testkit.Check(t, os.CopyFS(folder, os.DirFS("testdata/changed-rules")))
	runTool(t, "promtool", "test", "rules", folder+"/cases.yaml")
}

// renderWithEach renders the rules with the settings that a function gives for each alert.
func renderWithEach(t *testing.T, settingsOf func(rule) map[string]any) string {
	settings := map[string]any{}
	for name, alert := range sourceAlerts(t) {
		settings[name] = settingsOf(alert)
	}
	rules := renderRules(t, "--set-json=monitoring.alerts="+string(testkit.Must(json.Marshal(settings))(t)))
	runTool(t, "promtool", "check", "rules", testkit.File(t, "rules.yaml", rules))
	return rules
}

func TestEachAlertTakesEachSetting(t *testing.T) {
	// A threshold with one more digit is still in its range.
	changed := func(alert rule) string { return alert.Threshold + "7" }
	rules := renderWithEach(t, func(alert rule) map[string]any {
		settings := map[string]any{"for": "7m", "severity": "page", "labels": map[string]string{"team": "ml"}}
		if alert.Threshold != "" {
			settings["threshold"] = json.Number(changed(alert))
		}
		return settings
	})

	rendered := alertsIn(t, rules)
	for name, source := range sourceAlerts(t) {
		alert := testkit.Present(t, "alerts", rendered, name)
		testkit.Equal(t, name+"'s for", alert.For, "7m")
		testkit.Equal(t, name+"'s labels", alert.Labels, map[string]string{"severity": "page", "team": "ml"})
		if source.Threshold != "" {
			testkit.Contains(t, alert.Expr, " "+changed(source))
		}
	}
}

func TestEachAlertCanBeSwitchedOff(t *testing.T) {
	rules := renderWithEach(t, func(rule) map[string]any { return map[string]any{"enabled": false} })
	testkit.Equal(t, "alerts", alertsIn(t, rules), map[string]rule{})
	testkit.Contains(t, rules, "record: ")
}

func TestBadSettingsOfAlertsAreNamed(t *testing.T) {
	for value, message := range map[string]string{
		"alerts.GPULost.enabled=false":        "'GPULost' not allowed",
		"alerts.GPUHang.treshold=600":         "'treshold' not allowed",
		"alerts.GPUCrash.threshold=1":         "'threshold' not allowed",
		"alerts.GPUHang.threshold=5m":         "GPUHang/threshold",
		"alerts.GPUStarved.threshold=50":      "GPUStarved/threshold",
		"alerts.GPUStarved.threshold=1.5":     "GPUStarved/threshold",
		"alerts.GPUStepsSlower.threshold=0.5": "GPUStepsSlower/threshold",
		"alerts.GPUHang.for=soon":             "GPUHang/for",
		"alerts.GPUHang.labels.on-call=ml":    "'on-call' not allowed",
		"runbookURL=wiki/alerts":              "runbookURL",
	} {
		out, err := tool(t, "helm", "template", chart, "--set=monitoring."+value).CombinedOutput()
		if err == nil || !strings.Contains(string(out), message) {
			t.Errorf("%s should fail with %q:\n%s", value, message, testkit.Tail(string(out), 500))
		}
	}
}
