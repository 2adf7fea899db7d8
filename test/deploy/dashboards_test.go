//go:build cgo && linux

package deploy

import (
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/grafana"
)

// chartDashboards reads the files that tools/dashboards writes.
func chartDashboards(t *testing.T) []grafana.Dashboard {
	var all []grafana.Dashboard
	for _, path := range testkit.Must(filepath.Glob(chart + "/dashboards/*.json"))(t) {
		all = append(all, testkit.Must(grafana.Read(path))(t))
	}
	if len(all) == 0 {
		t.Fatal("the chart has no dashboards")
	}
	return all
}

func chartDashboard(t *testing.T, name string) grafana.Dashboard {
	return testkit.Must(grafana.Read(chart + "/dashboards/" + name + ".json"))(t)
}

// lastMinute is how a dashboard sees a Prometheus that scrapes each second.
func lastMinute(p prometheus) grafana.Source {
	// The interval is Grafana's setting. A longer one than the real one keeps rates whole on a loaded machine.
	return grafana.Source{URL: p.url, ScrapeInterval: 5 * time.Second, End: time.Now(), Range: time.Minute}
}

// viewsOf returns a dashboard as it opens, and with each value of one variable.
func viewsOf(t *testing.T, source grafana.Source, d grafana.Dashboard, variable string) []grafana.View {
	views := []grafana.View{testkit.Must(source.Open(d, nil))(t)}
	for _, option := range views[0].Options[variable] {
		views = append(views, testkit.Must(source.Open(d, map[string]string{variable: option.Value}))(t))
	}
	return views
}

// hasData reports whether a panel shows any number.
func hasData(t *testing.T, view grafana.View, panel grafana.Panel) bool {
	isNumber := func(point model.SamplePair) bool { return !math.IsNaN(float64(point.Value)) }
	for _, series := range slices.Concat(testkit.Must(view.Answer(panel))(t)...) {
		if slices.ContainsFunc(series.Values, isNumber) {
			return true
		}
	}
	return false
}

// onlyInTheCluster has the panels that need what the targets of checkDashboard lack: one GPU in both a node's and
// a workload's series, a target that is down, or an XID that comes late. TestDashboardsOfACluster fills them.
var onlyInTheCluster = []string{
	"GPUs", "Utilisation", "Multiprocessors and tensor cores", "Memory in use", "Power", "Clocks held back",
	"Workloads that ran on it, in this range", "Exporters that cannot be scraped", "XIDs in this range, by GPU",
}

// awaitPanels waits until each panel has had data in one of some views.
func awaitPanels(t *testing.T, title string, empty []grafana.Panel, views func() []grafana.View) {
	defer func() {
		for _, panel := range empty {
			t.Errorf("%s: %s is empty", title, panel.Title)
		}
	}()
	testkit.Eventually(t, title, func() bool {
		for _, view := range views() {
			empty = slices.DeleteFunc(empty, func(panel grafana.Panel) bool { return hasData(t, view, panel) })
		}
		return len(empty) == 0
	})
}

// checkDashboard waits until each panel has had data, for one exporter or another.
func checkDashboard(t *testing.T, p prometheus, d grafana.Dashboard) {
	p.await(t, "a scrape", "gpu_log_errors_total")

	needed := slices.DeleteFunc(d.AllPanels(), func(panel grafana.Panel) bool {
		lacksHistograms := !p.nativeHistograms && strings.Contains(panel.Description, "Needs native histograms.")
		lacksCluster := panel.FieldConfig.Defaults.NoValue != "" && slices.Contains(onlyInTheCluster, panel.Title)
		return lacksHistograms || lacksCluster
	})
	awaitPanels(t, d.Title, needed, func() []grafana.View { return viewsOf(t, lastMinute(p), d, "instance") })
}

// checkDCGMDashboard runs the queries of dcgm-exporter's own dashboard.
func checkDCGMDashboard(t *testing.T, p prometheus, path string) {
	matches := regexp.MustCompile(`"expr": "(.*)",`).FindAllStringSubmatch(testkit.ReadFile(t, path), -1)
	if len(matches) == 0 {
		t.Fatalf("%s has no queries", path)
	}
	for _, match := range matches {
		query := strings.ReplaceAll(match[1], `\"`, `"`)
		p.await(t, query, query)
	}
}
