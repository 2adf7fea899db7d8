package main

import (
	"bytes"
	"encoding/json"

	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
)

// fullWidth is that of Grafana's grid.
const fullWidth = 24

var (
	datasource = common.DataSourceRef{Type: new("prometheus"), Uid: new("${datasource}")}
	tags       = []string{"gpu-exporter"}
)

func uid(name string) string { return "gpu-exporter-" + name }

// ready stands in for a builder of the SDK's, where that would add defaults that we do not want.
type ready[T any] struct{ value T }

func (r ready[T]) Build() (T, error) { return r.value, nil }

// JSON returns the dashboard's file.
func (d Dashboard) JSON() ([]byte, error) {
	linksToOthers := dashboard.DashboardLink{Type: dashboard.DashboardLinkTypeDashboards, Tags: tags, KeepTime: true}
	source := dashboard.VariableModel{
		Type:  dashboard.VariableTypeDatasource,
		Name:  "datasource",
		Query: &dashboard.StringOrMap{String: new("prometheus")},
	}

	//nolint:staticcheck // The SDK prefers a newer schema, which older Grafanas cannot read.
	builder := dashboard.NewDashboardBuilder(d.Title).
		Uid(uid(d.Name)).
		Tags(tags).
		Refresh("30s").
		Time("now-1h", "now").
		Tooltip(dashboard.DashboardCursorSyncCrosshair).
		Link(ready[dashboard.DashboardLink]{linksToOthers}).
		WithVariable(ready[dashboard.VariableModel]{source})
	for _, variable := range d.Variables {
		builder.WithVariable(ready[dashboard.VariableModel]{d.variableModel(variable)})
	}
	d.addRows(builder)

	built, err := builder.Build()
	if err != nil {
		return nil, err
	}

	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	encoder.SetIndent("", " ")
	err = encoder.Encode(built)
	return content.Bytes(), err
}

//nolint:staticcheck // As above.
func (d Dashboard) addRows(builder *dashboard.DashboardBuilder) {
	var id uint32 // rows and panels share one sequence
	for _, row := range d.Rows {
		id++
		header := dashboard.NewRowBuilder(row.Title).Id(id)
		if !row.Collapsed {
			builder.WithRow(header)
		}

		// A collapsed row holds its panels, and an open one is followed by them.
		for _, panel := range row.Panels {
			id++
			if panel.Width == 0 {
				panel.Width = evenWidth(len(row.Panels))
			}
			if row.Collapsed {
				header.WithPanel(d.panelBuilder(panel, id))
			} else {
				builder.WithPanel(d.panelBuilder(panel, id))
			}
		}

		if row.Collapsed {
			builder.WithRow(header)
		}
	}
}

// evenWidth puts three panels side by side where that leaves no gap, and otherwise two.
func evenWidth(panelsInRow int) uint32 {
	switch {
	case panelsInRow == 1:
		return fullWidth
	case panelsInRow%3 == 0:
		return fullWidth / 3
	default:
		return fullWidth / 2
	}
}

func (d Dashboard) variableModel(v Variable) dashboard.VariableModel {
	model := dashboard.VariableModel{
		Type:       dashboard.VariableTypeQuery,
		Name:       v.Name,
		Label:      optional(v.Title),
		Datasource: &datasource,
		Query:      &dashboard.StringOrMap{String: new(d.expand(v.Query))},
		Regex:      optional(v.Regex),
		Refresh:    new(dashboard.VariableRefreshOnTimeRangeChanged),
		Sort:       new(dashboard.VariableSortAlphabeticalAsc),
	}
	if v.Unsorted {
		model.Sort = new(dashboard.VariableSortDisabled)
	}
	if v.Hidden {
		model.Hide = new(dashboard.VariableHideHideVariable)
	}
	if !v.Multiple {
		return model
	}

	model.Multi = new(true)
	model.IncludeAll = new(true)
	model.Current = &dashboard.VariableOption{
		Text:  dashboard.StringOrArrayOfString{String: new("All")},
		Value: dashboard.StringOrArrayOfString{String: new("$__all")},
	}
	// A hidden variable is there to narrow a selector, so its "All" stays the list of its values.
	if !v.Hidden {
		model.AllValue = new(".*")
	}
	return model
}

func optional(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
