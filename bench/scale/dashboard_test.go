//go:build cgo && linux

package scale

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

// dashboard is the part of a Grafana dashboard's file that decides its queries.
type dashboard struct {
	Time       struct{ From string }
	Panels     []panel
	Templating struct{ List []variable }

	name string
}

type panel struct {
	Title         string
	GridPos       struct{ W int }
	TimeFrom      string
	Interval      string
	MaxDataPoints int
	Targets       []target
	Panels        []panel // of a collapsed row

	span time.Duration
}

type target struct {
	Expr     string
	Instant  bool
	Interval string
}

// readDashboards returns the chart's, with the panels of all rows in one list. A span of 0 is each dashboard's own.
func readDashboards(t testing.TB, chart string, span time.Duration) (all []dashboard) {
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(chart, "dashboards", "*.json")))(t) {
		d := dashboard{name: strings.TrimSuffix(filepath.Base(path), ".json")}
		testkit.Check(t, json.Unmarshal([]byte(testkit.ReadFile(t, path)), &d))
		if span > 0 {
			d.Time.From = model.Duration(span).String()
		}
		d.Panels = d.flatten(t, d.Panels)
		all = append(all, d)
	}
	if len(all) == 0 {
		t.Fatal("the chart has no dashboards")
	}
	return all
}

func (d dashboard) flatten(t testing.TB, panels []panel) (flat []panel) {
	for _, p := range panels {
		p.span = duration(t, cmp.Or(p.TimeFrom, d.Time.From))
		if len(p.Targets) > 0 {
			flat = append(flat, p)
		}
		flat = append(flat, d.flatten(t, p.Panels)...)
	}
	return flat
}

// duration reads "1h" or "now-1h".
func duration(t testing.TB, text string) time.Duration {
	return time.Duration(testkit.Must(model.ParseDuration(strings.TrimPrefix(text, "now-")))(t))
}

// query is what Grafana asks for one of a panel's targets.
type query struct {
	expr       string
	span, step time.Duration // 0 for an instant query
}

// queries returns the panel's, as on a screen 1,920 pixels wide, with a data source that knows the scrape interval.
func (p panel) queries(t testing.TB, chosen choices) (all []query) {
	const pixelsInColumn = 1920 / 24
	points := cmp.Or(p.MaxDataPoints, p.GridPos.W*pixelsInColumn)
	for _, target := range p.Targets {
		least := duration(t, cmp.Or(target.Interval, p.Interval, model.Duration(scrapeInterval).String()))
		step := max(least, (p.span / time.Duration(points)).Truncate(scrapeInterval))
		q := query{expr: chosen.fill(target.Expr, p.span, step)}
		if !target.Instant {
			q.span = p.span
			q.step = step
		}
		all = append(all, q)
	}
	return all
}

// addLookbacks notes what the dashboard's panels read.
func (d dashboard) addLookbacks(t testing.TB, l lookbacks) {
	anything := choices{}
	for _, v := range d.Templating.List {
		anything[v.Name] = "1"
	}
	for _, p := range d.Panels {
		for _, q := range p.queries(t, anything) {
			l.add(t, q.expr, q.span)
		}
	}
}
