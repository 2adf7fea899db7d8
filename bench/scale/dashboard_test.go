//go:build cgo && linux

package scale

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/grafana"
)

// dashboard is one of the chart's, with the time range in which it is looked at.
type dashboard struct {
	grafana.Dashboard
	name   string
	span   time.Duration
	panels []grafana.Panel // that are asked for
}

// view is what a user picks. The other variables have their defaults, which is All where there is that.
type view struct {
	name  string
	picks map[string]string
}

// views are those that each dashboard has besides its default.
var views = map[string][]view{
	"gpu": {{name: "faulty", picks: map[string]string{"instance": nodeName("crashed", 0), "gpu": "1"}}},
	"workload": {
		{name: "most pods", picks: map[string]string{"namespace": "serving", "workload": "chat"}},
		{name: "most ranks", picks: map[string]string{"namespace": "research", "workload": "pretrain"}},
		{name: "hung", picks: map[string]string{"namespace": "vision", "workload": "hung"}},
		{name: "crashed", picks: map[string]string{"namespace": "vision", "workload": "crashed"}},
		{name: "probes", picks: map[string]string{"namespace": "physics", "workload": "solver"}},
	},
}

// readDashboards returns those that have a panel which is asked for.
func readDashboards(t testing.TB, o options) (all []dashboard) {
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(o.chart, "dashboards", "*.json")))(t) {
		d := dashboard{
			Dashboard: testkit.Must(grafana.Read(path))(t),
			name:      strings.TrimSuffix(filepath.Base(path), ".json"),
			span:      cmp.Or(o.span, defaultSpan(t, path)),
		}
		d.panels = slices.DeleteFunc(d.AllPanels(), func(p grafana.Panel) bool { return !o.panels.MatchString(d.title(p)) })
		if len(d.panels) > 0 {
			all = append(all, d)
		}
	}
	if len(all) == 0 {
		t.Fatal("no panel matches")
	}
	return all
}

func (d dashboard) title(panel grafana.Panel) string { return d.name + ": " + panel.Title }

func defaultSpan(t testing.TB, path string) time.Duration {
	var file struct{ Time struct{ From string } }
	testkit.Check(t, json.Unmarshal([]byte(testkit.ReadFile(t, path)), &file))
	return time.Duration(testkit.Must(model.ParseDuration(strings.TrimPrefix(file.Time.From, "now-")))(t))
}

func (d dashboard) source(url string) grafana.Source {
	return grafana.Source{URL: url, ScrapeInterval: scrapeInterval, End: present, Range: d.span}
}

// addLookbacks notes what the dashboard's panels read.
func (d dashboard) addLookbacks(t testing.TB, l lookbacks) {
	onlyTimes := testkit.Must(d.source("").Open(grafana.Dashboard{}, nil))(t)
	for _, panel := range d.panels {
		for _, target := range panel.Targets {
			over := d.span
			if target.Instant {
				over = 0
			}
			l.add(t, onlyTimes.Fill(target.Expr), over)
		}
	}
}
