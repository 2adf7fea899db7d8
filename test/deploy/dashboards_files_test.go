//go:build cgo && linux

package deploy

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/grafana"
)

func hasVariable(d grafana.Dashboard, name string) bool {
	return slices.ContainsFunc(d.Templating.List, func(v grafana.Variable) bool { return v.Name == name })
}

// checkDashboardLink returns the uid of the link's target.
func checkDashboardLink(t *testing.T, panel grafana.Panel, link string) string {
	parsed := testkit.Must(url.Parse(link))(t)
	target := chartDashboard(t, strings.TrimPrefix(parsed.Path, "/d/gpu-exporter-"))
	testkit.Equal(t, "the path", parsed.Path, "/d/"+target.UID)
	testkit.Contains(t, link, "${__url_time_range}", "${datasource:queryparam}")

	settings := regexp.MustCompile(`var-(\w+)=\$\{__data\.fields\.(\w+)\.`).FindAllStringSubmatch(link, -1)
	testkit.Equal(t, "the variables that "+link+" sets from its row", len(settings), strings.Count(link, "var-"))
	for _, setting := range settings {
		if !hasVariable(target, setting[1]) {
			t.Errorf("%s: %s has no variable %s", panel.Title, target.UID, setting[1])
		}
		testkit.Present(t, panel.Title+"'s columns", panel.Columns(), setting[2])
	}
	return target.UID
}

func TestDashboardsLinkFromFleetToGPUToWorkload(t *testing.T) {
	ways := map[string]bool{}
	for _, d := range chartDashboards(t) {
		for _, panel := range d.OpenPanels() {
			for _, link := range testkit.Must(panel.Links())(t) {
				way := d.UID + " to " + checkDashboardLink(t, panel, link)
				ways[strings.ReplaceAll(way, "gpu-exporter-", "")] = true
			}
		}
	}

	want := []string{"fleet to gpu", "fleet to workload", "gpu to workload", "workload to gpu", "workload to workload"}
	testkit.Equal(t, "links", slices.Sorted(maps.Keys(ways)), want)
}

func TestDashboardsAxesStartAtZero(t *testing.T) {
	isZero := func(limit *float64) bool { return limit != nil && *limit == 0 }
	for _, d := range chartDashboards(t) {
		for _, panel := range d.AllPanels() {
			settings := panel.FieldConfig.Defaults
			if panel.Type == "timeseries" && !isZero(settings.Min) && !isZero(settings.Custom.AxisSoftMin) {
				t.Errorf("%s: the axis of %s has no minimum of 0", d.Title, panel.Title)
			}
		}
	}
}

// documentedMetrics returns the labels of each metric in a text from docs/metrics.md.
func documentedMetrics(text string) map[string][]string {
	labels := map[string][]string{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| \\w+ \\|([^|]*)\\|").FindAllStringSubmatch(text, -1) {
		labels[row[1]] = strings.Fields(strings.ReplaceAll(row[2], ",", " "))
	}
	return labels
}

// A panel that has words for being empty would hide a misspelt name.
func TestDashboardsReadOnlyMetricsThatExist(t *testing.T) {
	metrics := documentedMetrics(testkit.ReadFile(t, testkit.Path("docs", "metrics.md")))
	metrics["gpu_exporter_build_info"] = nil

	for _, d := range chartDashboards(t) {
		for _, panel := range d.AllPanels() {
			for _, target := range panel.Targets {
				for _, name := range regexp.MustCompile(`\bgpu_\w+`).FindAllString(target.Expr, -1) {
					testkit.Present(t, panel.Title+": the metrics", metrics, name)
				}
			}
		}
	}
}
