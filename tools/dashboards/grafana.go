package main

import (
	"encoding/json"
	"fmt"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// Sizes, in the units of Grafana's grid.
const (
	fullWidth   = 24
	statHeight  = 4
	graphHeight = 9
)

var (
	datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
	tags       = []string{"gpu-exporter"}
)

// JSON returns the dashboard's file.
func (d Dashboard) JSON() ([]byte, error) {
	linkToOthers := dashboard.NewDashboardLinkBuilder("GPU").
		Type(dashboard.DashboardLinkTypeDashboards).
		Tags(tags).
		KeepTime(true)

	//nolint:staticcheck // The SDK prefers a newer schema, which older Grafanas cannot read.
	builder := dashboard.NewDashboardBuilder(d.Title).
		Uid("gpu-exporter-"+d.Name).
		Tags(tags).
		Refresh("30s").
		Time("now-1h", "now").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(linkToOthers).
		WithVariable(dashboard.NewDatasourceVariableBuilder("datasource").Type("prometheus"))
	for _, variable := range d.Variables {
		builder.WithVariable(variable.builder())
	}

	var id uint32 // rows and panels share one sequence
	for _, row := range d.Rows {
		id++
		builder.WithRow(dashboard.NewRowBuilder(row.Title).Id(id))
		for _, panel := range row.Panels {
			id++
			builder.WithPanel(d.panelBuilder(panel, id, len(row.Panels)))
		}
	}

	built, err := builder.Build()
	if err != nil {
		return nil, err
	}
	content, err := json.MarshalIndent(built, "", " ")
	return append(content, '\n'), err
}

func (v Variable) builder() *dashboard.QueryVariableBuilder {
	values := fmt.Sprintf("label_values(%s, %s)", v.From, v.Label)
	builder := dashboard.NewQueryVariableBuilder(v.Label).
		Datasource(datasource).
		Refresh(dashboard.VariableRefreshOnTimeRangeChanged).
		Query(dashboard.StringOrMap{String: &values}).
		Sort(dashboard.VariableSortAlphabeticalAsc)
	if !v.Multiple {
		return builder
	}

	all := dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: new("All")},
		Value: dashboard.StringOrArrayOfString{String: new("$__all")},
	}
	return builder.Multi(true).IncludeAll(true).AllValue(".*").Current(all)
}

func (d Dashboard) panelBuilder(p Panel, id uint32, panelsInRow int) cog.Builder[dashboard.Panel] {
	targets := d.targets(p)
	if p.Stat {
		return statBuilder(p).Id(id).Span(fullWidth / uint32(panelsInRow)).WithTarget(targets[0].Instant())
	}

	builder := graphBuilder(p).Id(id).Span(graphWidth(panelsInRow))
	for _, target := range targets {
		builder.WithTarget(target)
	}
	return builder
}

// targets returns a panel's queries, which Grafana names A, B, C and so on.
func (d Dashboard) targets(p Panel) []*prometheus.DataqueryBuilder {
	var targets []*prometheus.DataqueryBuilder
	for i, q := range p.Queries {
		target := prometheus.NewDataqueryBuilder().
			RefId(string(rune('A' + i))).
			Expr(d.expand(q.Expr)).
			LegendFormat(q.Legend).
			Exemplar(p.Exemplars)
		targets = append(targets, target)
	}
	return targets
}

func statBuilder(p Panel) *stat.PanelBuilder {
	return stat.NewPanelBuilder().
		Title(p.Title).
		Description(p.Note).
		Unit(p.Unit).
		Datasource(datasource).
		Height(statHeight).
		ColorMode(common.BigValueColorModeNone).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
}

func graphBuilder(p Panel) *timeseries.PanelBuilder {
	legend := common.NewVizLegendOptionsBuilder().
		ShowLegend(true).
		DisplayMode(common.LegendDisplayModeList).
		Placement(common.LegendPlacementBottom)

	builder := timeseries.NewPanelBuilder().
		Title(p.Title).
		Description(p.Note).
		Unit(p.Unit).
		Datasource(datasource).
		Height(graphHeight).
		Legend(legend)
	if p.Stacked {
		builder.FillOpacity(60).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	}
	return builder
}

// graphWidth puts three graphs side by side where that leaves no gap, and otherwise two.
func graphWidth(panelsInRow int) uint32 {
	switch {
	case panelsInRow == 1:
		return fullWidth
	case panelsInRow%3 == 0:
		return fullWidth / 3
	default:
		return fullWidth / 2
	}
}
