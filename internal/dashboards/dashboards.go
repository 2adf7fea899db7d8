// Package dashboards defines the Grafana dashboards. `go test ./internal/dashboards -update` writes
// them into the chart.
package dashboards

import (
	"encoding/json"
	"strings"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// Board is a dashboard. In its queries, "{$" opens a selector that starts with the board's Filter.
type Board struct {
	Name, Title, Filter string
	Variables           []Variable
	Rows                []Row
}

// Variable is a label to choose a value of, from the series of a selector.
type Variable struct {
	Label, From string
	Many        bool
}

// Row is a titled group of panels.
type Row struct {
	Title  string
	Panels []Panel
}

// Panel is a time series, or with Stat a single figure.
type Panel struct {
	Title, Unit, Note        string
	Queries                  []Query
	Stat, Stacked, Exemplars bool
}

// Query is PromQL and its legend.
type Query struct{ Expr, Legend string }

// NeedsNative is in the note of each panel that is empty without native histograms.
const NeedsNative = "Needs native histograms."

// All returns the dashboards.
func All() []Board { return []Board{fleet(), gpu(), workload(), health()} }

// Expand returns a query as Grafana gets it.
func (b Board) Expand(expr string) string {
	return strings.NewReplacer("{$}", "{"+b.Filter+"}", "{$", "{"+b.Filter, "[$]", "[$__rate_interval]").Replace(expr)
}

var source = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}

// JSON returns the dashboard's file.
func (b Board) JSON() ([]byte, error) {
	//nolint:staticcheck // every Grafana in use reads this schema
	d := dashboard.NewDashboardBuilder(b.Title).Uid("gpu-exporter-"+b.Name).Tags([]string{"gpu-exporter"}).
		Refresh("30s").Time("now-1h", "now").Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(dashboard.NewDashboardLinkBuilder("GPU").Type(dashboard.DashboardLinkTypeDashboards).Tags([]string{"gpu-exporter"}).KeepTime(true)).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Type("prometheus"))
	for _, v := range b.Variables {
		variable := dashboard.NewQueryVariableBuilder(v.Label).Datasource(source).Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
			Query(dashboard.StringOrMap{String: new("label_values(" + v.From + ", " + v.Label + ")")}).Sort(dashboard.VariableSortAlphabeticalAsc)
		if v.Many {
			all := dashboard.StringOrArrayOfString{String: new("$__all")}
			variable.Multi(true).IncludeAll(true).AllValue(".*").Current(dashboard.VariableOption{Text: dashboard.StringOrArrayOfString{String: new("All")}, Value: all})
		}
		d.WithVariable(variable)
	}
	id := uint32(0)
	for _, row := range b.Rows {
		id++
		d.WithRow(dashboard.NewRowBuilder(row.Title).Id(id))
		for _, p := range row.Panels {
			id++
			d.WithPanel(b.panel(p, id, uint32(len(row.Panels))))
		}
	}
	built, err := d.Build()
	if err != nil {
		return nil, err
	}
	return json.MarshalIndent(built, "", " ")
}

func (b Board) panel(p Panel, id, inRow uint32) cog.Builder[dashboard.Panel] {
	var targets []*prometheus.DataqueryBuilder
	for i, q := range p.Queries {
		targets = append(targets, prometheus.NewDataqueryBuilder().RefId(string(rune('A'+i))).Expr(b.Expand(q.Expr)).LegendFormat(q.Legend).Exemplar(p.Exemplars))
	}
	if p.Stat {
		return stat.NewPanelBuilder().Id(id).Title(p.Title).Description(p.Note).Unit(p.Unit).Datasource(source).Span(24 / inRow).Height(4).
			ColorMode(common.BigValueColorModeNone).ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"})).WithTarget(targets[0].Instant())
	}
	span := uint32(12)
	if inRow%3 == 0 {
		span = 8
	} else if inRow == 1 {
		span = 24
	}
	panel := timeseries.NewPanelBuilder().Id(id).Title(p.Title).Description(p.Note).Unit(p.Unit).Datasource(source).Span(span).Height(9).
		Legend(common.NewVizLegendOptionsBuilder().ShowLegend(true).DisplayMode(common.LegendDisplayModeList).Placement(common.LegendPlacementBottom))
	if p.Stacked {
		panel.FillOpacity(60).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	}
	for _, target := range targets {
		panel.WithTarget(target)
	}
	return panel
}

// graph returns a time series of queries, each followed by its legend.
func graph(title, unit string, pairs ...string) Panel {
	p := Panel{Title: title, Unit: unit}
	for i := 0; i < len(pairs); i += 2 {
		p.Queries = append(p.Queries, Query{pairs[i], pairs[i+1]})
	}
	return p
}

func figure(title, unit, expr string) Panel {
	return Panel{Title: title, Unit: unit, Queries: []Query{{Expr: expr}}, Stat: true}
}

func (p Panel) note(s string) Panel { p.Note = s; return p }
func (p Panel) stacked() Panel      { p.Stacked = true; return p }
func (p Panel) linked() Panel       { p.Exemplars = true; return p }
