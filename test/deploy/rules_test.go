//go:build cgo && linux

package deploy

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v2"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// rule is an alert or a recording rule. Only the chart's sources have a threshold.
type rule struct {
	Alert       string
	Expr        string
	Threshold   string
	For         string
	Labels      map[string]string
	Annotations map[string]string
}

func parseYAML[T any](t *testing.T, text string) T {
	var value T
	testkit.Check(t, yaml.Unmarshal([]byte(text), &value))
	return value
}

func glob(t *testing.T, pattern string) []string {
	paths := testkit.Must(filepath.Glob(pattern))(t)
	if len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return paths
}

// renderRules returns the chart's rules as a file for Prometheus.
func renderRules(t *testing.T, args ...string) string {
	args = append(args, "--set=monitoring.rules=true", "--show-only=templates/rules.yaml")
	_, spec, _ := strings.Cut(render(t, args...), "\nspec:\n")
	return regexp.MustCompile(`(?m)^  `).ReplaceAllString(spec, "")
}

type ruleGroup struct{ Rules []rule }

func alertsByName(groups []ruleGroup) map[string]rule {
	alerts := map[string]rule{}
	for _, group := range groups {
		for _, r := range group.Rules {
			if r.Alert != "" {
				alerts[r.Alert] = r
			}
		}
	}
	return alerts
}

// alertsIn returns those of a file for Prometheus.
func alertsIn(t *testing.T, text string) map[string]rule {
	return alertsByName(parseYAML[struct{ Groups []ruleGroup }](t, text).Groups)
}

// sourceAlerts returns the alerts as the chart has them, before it fills them in.
func sourceAlerts(t *testing.T) map[string]rule {
	var groups []ruleGroup
	for _, path := range glob(t, chart+"/rules/[a-z]*.yaml") {
		groups = append(groups, parseYAML[ruleGroup](t, testkit.ReadFile(t, path)))
	}
	return alertsByName(groups)
}

const ruleCases = "testdata/rules/*.yaml"

func TestRules(t *testing.T) {
	t.Parallel()
	for _, path := range glob(t, ruleCases) {
		t.Run(filepath.Base(path), func(t *testing.T) { runTool(t, "promtool", "test", "rules", path) })
	}
}

func TestEachAlertHasACaseThatFiresAndOneThatIsQuiet(t *testing.T) {
	type caseFile struct {
		Tests []struct {
			Checks []struct {
				Alertname string
				Expected  []any `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	fires := map[string]bool{}
	isQuiet := map[string]bool{}
	for _, path := range glob(t, ruleCases) {
		for _, test := range parseYAML[caseFile](t, testkit.ReadFile(t, path)).Tests {
			for _, check := range test.Checks {
				if len(check.Expected) > 0 {
					fires[check.Alertname] = true
				} else {
					isQuiet[check.Alertname] = true
				}
			}
		}
	}

	names := slices.Sorted(maps.Keys(sourceAlerts(t)))
	testkit.Equal(t, "alerts that fire", slices.Sorted(maps.Keys(fires)), names)
	testkit.Equal(t, "alerts that are quiet", slices.Sorted(maps.Keys(isQuiet)), names)
}

func TestEachAlertHasARunbookAndItsDefaultsInTheManual(t *testing.T) {
	page := testkit.ReadFile(t, testkit.Path("docs", "alerts.md"))
	var anchors []string
	for _, heading := range regexp.MustCompile(`(?m)^### (GPU\w+)$`).FindAllStringSubmatch(page, -1) {
		anchors = append(anchors, strings.ToLower(heading[1]))
	}
	var linked []string
	for _, alert := range alertsIn(t, testkit.ReadFile(t, rulesFile)) {
		_, anchor, _ := strings.Cut(alert.Annotations["runbook_url"], "/docs/alerts.md#")
		linked = append(linked, anchor)
	}
	slices.Sort(anchors)
	slices.Sort(linked)
	testkit.Equal(t, "runbooks", anchors, linked)

	for name, alert := range sourceAlerts(t) {
		cells := []string{alert.Labels["severity"], alert.For, alert.Threshold}
		row := fmt.Sprintf("| [`%s`](#%s) | %s ", name, strings.ToLower(name), strings.Join(cells, " | "))
		testkit.Contains(t, page, strings.ReplaceAll(row, "  ", " "))
	}
}

// A misspelt name gives no error, but only no series, and the cases could have the same mistake.
func TestTheRulesReadOnlyMetricsThatExist(t *testing.T) {
	rules := testkit.ReadFile(t, rulesFile)
	reference := testkit.ReadFile(t, testkit.Path("docs", "metrics.md")) + "`gpu_exporter_build_info`"
	for _, match := range regexp.MustCompile(`[^\w:](gpu_\w+)`).FindAllStringSubmatch(rules, -1) {
		if !strings.Contains(reference, "`"+match[1]+"`") {
			t.Errorf("no metric is called %s", match[1])
		}
	}
	for _, name := range regexp.MustCompile(`\w+:gpu_\w+:\w+`).FindAllString(rules, -1) {
		if !strings.Contains(rules, "record: "+name+"\n") {
			t.Errorf("no rule records %s", name)
		}
	}
}
