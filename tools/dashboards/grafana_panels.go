package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	"github.com/grafana/grafana-foundation-sdk/go/prometheus"
	"github.com/grafana/grafana-foundation-sdk/go/stat"
	"github.com/grafana/grafana-foundation-sdk/go/timeseries"
)

// share is the unit of a part of a whole, whose axis goes up to 100%.
const share = "percentunit"

// panelBuilder adds what all kinds of panel have to what each kind's own builder gives.
func (d Dashboard) panelBuilder(p Panel, id uint32) cog.Builder[dashboard.Panel] {
	builders := map[Kind]func(Panel) cog.Builder[dashboard.Panel]{
		Graph:  graphBuilder,
		Figure: figureBuilder,
		Table:  tableBuilder,
	}
	builder := builders[p.Kind](p)
	panel, err := builder.Build()
	if err != nil {
		return builder // the dashboard's builder reports the error
	}

	panel.Id = &id
	panel.Title = &p.Title
	panel.Description = optional(p.Note)
	panel.Datasource = &datasource
	panel.GridPos = &dashboard.GridPos{W: p.Width, H: p.Height}
	panel.FieldConfig = cmp.Or(panel.FieldConfig, dashboard.NewFieldConfigSource())
	panel.FieldConfig.Defaults.Unit = optional(p.Unit)
	panel.FieldConfig.Defaults.NoValue = optional(p.WhenEmpty)
	for i := range p.Queries {
		panel.Targets = append(panel.Targets, d.target(p, i))
	}
	return ready[dashboard.Panel]{panel}
}

// refID names a panel's queries A, B, C and so on.
func refID(index int) string { return string(rune('A' + index)) }

func (d Dashboard) target(p Panel, index int) prometheus.Dataquery {
	target := prometheus.Dataquery{
		RefId:        new(refID(index)),
		Expr:         d.expand(p.Queries[index].Expr),
		LegendFormat: optional(p.Queries[index].Legend),
		Exemplar:     &p.Exemplars,
		Range:        new(p.Kind == Graph),
		Instant:      new(p.Kind != Graph),
	}
	if p.Kind == Table {
		target.Format = new(prometheus.PromQueryFormatTable)
	}
	return target
}

func figureBuilder(p Panel) cog.Builder[dashboard.Panel] {
	builder := stat.NewPanelBuilder().
		ColorMode(common.BigValueColorModeNone).
		GraphMode(common.BigValueGraphModeNone).
		Orientation(common.VizOrientationAuto).
		ReduceOptions(common.NewReduceDataOptionsBuilder().Calcs([]string{"lastNotNull"}))
	if p.Alarm == "" {
		return builder
	}

	// Grafana gives a figure with no data the first colour, so that is not green.
	steps := []dashboard.Threshold{{Color: "text"}, {Value: new(0.0), Color: "green"}, {Value: new(1.0), Color: p.Alarm}}
	return builder.
		ColorMode(common.BigValueColorModeValue).
		Thresholds(dashboard.NewThresholdsConfigBuilder().Mode(dashboard.ThresholdsModeAbsolute).Steps(steps))
}

func graphBuilder(p Panel) cog.Builder[dashboard.Panel] {
	legend := common.NewVizLegendOptionsBuilder().
		ShowLegend(true).
		DisplayMode(common.LegendDisplayModeList).
		Placement(common.LegendPlacementBottom)
	tooltip := common.NewVizTooltipOptionsBuilder().
		Mode(common.TooltipDisplayModeMulti).
		Sort(common.SortOrderDescending)

	builder := timeseries.NewPanelBuilder().
		Legend(legend).
		Tooltip(tooltip)
	if p.Signed {
		builder.AxisSoftMin(0)
	} else {
		builder.Min(0)
	}
	// Without this, Grafana gives a graph of zeros an axis up to 100.
	if p.Unit == share || p.Unit == "none" {
		builder.AxisSoftMax(1)
	}
	if p.Stacked {
		builder.FillOpacity(70).LineWidth(0).Stacking(common.NewStackingConfigBuilder().Mode(common.StackingModeNormal))
	}
	for _, legend := range slices.Sorted(maps.Keys(p.Colours)) {
		builder.OverrideByName(legend, []property{{Id: "color", Value: fixedColour(p.Colours[legend])}})
	}
	return builder
}

func fixedColour(name string) dashboard.FieldColor {
	return dashboard.FieldColor{Mode: dashboard.FieldColorModeIdFixed, FixedColor: &name}
}
