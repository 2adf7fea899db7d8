//go:build cgo && linux

package deploy

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/grafana"
)

const (
	backfillInterval = 15 * time.Second
	backfillRange    = 10 * time.Minute
)

var backfillEnd = time.Date(2026, 1, 1, 1, 0, 0, 0, time.UTC)

// steadySeries is a gauge that stays at its value, or a counter that gains it each second.
type steadySeries struct {
	series string
	value  float64
	ended  time.Duration // how long before the end of the range
}

// backfill starts a Prometheus that has had the series for twice the range that a dashboard then shows.
func backfill(t *testing.T, all []steadySeries) grafana.Source {
	var text strings.Builder
	start := backfillEnd.Add(-2 * backfillRange)
	for _, s := range all {
		for at := start; !at.After(backfillEnd.Add(-s.ended)); at = at.Add(backfillInterval) {
			value := s.value
			if strings.Contains(s.series, "_total{") {
				value *= at.Sub(start).Seconds()
			}
			fmt.Fprintf(&text, "%s %g %d\n", s.series, value, at.Unix())
		}
	}

	data := t.TempDir()
	samples := testkit.File(t, "samples.txt", text.String()+"# EOF\n")
	runTool(t, "promtool", "tsdb", "create-blocks-from", "openmetrics", samples, data)

	url, _ := testkit.StartPrometheus(t, data, testkit.File(t, "config.yaml", ""))
	return grafana.Source{URL: url, ScrapeInterval: backfillInterval, End: backfillEnd, Range: backfillRange}
}

// openDashboard is a dashboard as a user sees it.
type openDashboard struct {
	grafana.Dashboard
	grafana.View
}

func openChartDashboard(t *testing.T, source grafana.Source, name string, chosen map[string]string) openDashboard {
	d := chartDashboard(t, name)
	return openDashboard{d, testkit.Must(source.Open(d, chosen))(t)}
}

// lastValues returns those of one of a panel's queries, by the values of some labels. The query is named by its legend,
// or in a table by its column.
func (o openDashboard) lastValues(t *testing.T, title, query string, labels ...model.LabelName) map[string]float64 {
	values := map[string]float64{}
	for _, series := range testkit.Must(o.Query(o.target(t, title, query)))(t) {
		var key []string
		for _, label := range labels {
			key = append(key, string(series.Metric[label]))
		}
		values[strings.Join(key, " ")] += float64(series.Values[len(series.Values)-1].Value)
	}
	return values
}

func (o openDashboard) target(t *testing.T, title, query string) grafana.Target {
	for _, panel := range o.AllPanels() {
		columns := panel.Columns()
		for _, target := range panel.Targets {
			names := []string{target.LegendFormat, columns["Value #"+target.RefID], columns["Value"]}
			if panel.Title == title && slices.Contains(names, query) {
				return target
			}
		}
	}
	t.Fatalf("%s has no panel %q with %q", o.Title, title, query)
	return grafana.Target{}
}
