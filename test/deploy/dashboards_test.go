//go:build cgo && linux

package deploy

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// dashboard is the part of a Grafana dashboard's file that holds queries.
type dashboard struct {
	Title      string
	Panels     []panel
	Templating struct {
		List []variable
	}
}

type panel struct {
	Type        string
	Title       string
	Description string
	Targets     []struct{ Expr string }
}

type variable struct {
	Type  string
	Name  string
	Query string
}

// chartDashboards reads the files that tools/dashboards writes.
func chartDashboards(t *testing.T) []dashboard {
	paths := testkit.Must(filepath.Glob(chart + "/dashboards/*.json"))(t)
	if len(paths) == 0 {
		t.Fatal("the chart has no dashboards")
	}
	all := make([]dashboard, len(paths))
	for i, path := range paths {
		testkit.Check(t, json.Unmarshal([]byte(testkit.ReadFile(t, path)), &all[i]))
	}
	return all
}

func (p panel) queries() []string {
	var queries []string
	for _, target := range p.Targets {
		queries = append(queries, target.Expr)
	}
	return queries
}

func (p panel) needsNativeHistograms() bool {
	return strings.Contains(p.Description, "Needs native histograms.")
}

var labelValues = regexp.MustCompile(`^label_values\((.+), \w+\)$`)

// selector returns that of the series from which the variable takes its values.
func (v variable) selector(t *testing.T) string {
	match := labelValues.FindStringSubmatch(v.Query)
	if match == nil {
		t.Fatalf("the variable %s has the query %q", v.Name, v.Query)
	}
	return match[1]
}

// checkDashboard waits until each variable has a value and each panel has a series.
// Every query must be valid, even in a panel that stays empty.
func checkDashboard(t *testing.T, p prometheus, d dashboard) {
	if len(d.Panels) == 0 || len(d.Templating.List) == 0 {
		t.Fatalf("%s has no panels, or no variables", d.Title)
	}
	for _, v := range d.Templating.List {
		if v.Type != "datasource" {
			p.await(t, d.Title+": the variable "+v.Name, v.selector(t))
		}
	}

	for _, panel := range d.Panels {
		switch {
		case panel.Type == "row":
		case panel.needsNativeHistograms() && !p.nativeHistograms:
			p.countSeries(t, panel.queries()...)
		default:
			p.await(t, d.Title+": "+panel.Title, panel.queries()...)
		}
	}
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
