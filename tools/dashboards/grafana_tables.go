package main

import (
	"github.com/grafana/grafana-foundation-sdk/go/cog"
	"github.com/grafana/grafana-foundation-sdk/go/common"
	"github.com/grafana/grafana-foundation-sdk/go/dashboard"
	tables "github.com/grafana/grafana-foundation-sdk/go/table"
)

type (
	object   = map[string]any
	property = dashboard.DynamicConfigValue
)

// remedies has the values of gpu_device_health.
var remedies = map[string]dashboard.ValueMappingResult{
	"0":  {Text: new("nothing"), Color: new("green")},
	"10": {Text: new("a look"), Color: new("yellow")},
	"20": {Text: new("its job restarted"), Color: new("orange")},
	"30": {Text: new("a reset"), Color: new("red")},
	"40": {Text: new("a reboot"), Color: new("red")},
	"50": {Text: new("replacing"), Color: new("red")},
}

func tableBuilder(p Panel) cog.Builder[dashboard.Panel] {
	builder := tables.NewPanelBuilder().
		CellHeight(common.TableCellHeightSm).
		Filterable(true).
		Footer(common.NewTableFooterOptionsBuilder().Show(false).Reducer([]string{})).
		MinWidth(80).
		WithTransformation(dashboard.DataTransformerConfig{Id: "merge", Options: object{}}).
		WithTransformation(organize(p)).
		OverrideByRegexp(".*", []property{{Id: "noValue"}}) // WhenEmpty is for the table, and not for its cells

	for _, column := range p.Columns {
		builder.OverrideByName(column.Title, column.properties())
		if column.Sorting != Unsorted {
			order := common.NewTableSortByFieldStateBuilder().DisplayName(column.Title).Desc(column.Sorting == HighestFirst)
			builder.SortBy([]cog.Builder[common.TableSortByFieldState]{order})
		}
	}
	return builder
}

// organize orders the columns, and gives them their titles.
func organize(p Panel) dashboard.DataTransformerConfig {
	positions := map[string]int{}
	titles := map[string]string{}
	queries := 0
	for position, column := range p.Columns {
		field := column.Label
		if column.Expr != "" {
			field = valueField(queries, len(p.Queries))
			queries++
		}
		positions[field] = position
		titles[field] = column.Title
	}

	options := object{"excludeByName": object{"Time": true}, "indexByName": positions, "renameByName": titles}
	return dashboard.DataTransformerConfig{Id: "organize", Options: options}
}

// valueField returns the name that Grafana's Prometheus data source gives to the values of one of a table's queries.
func valueField(index, queries int) string {
	if queries == 1 {
		return "Value"
	}
	return "Value #" + refID(index)
}

func (c Column) properties() []property {
	var all []property
	add := func(id string, value any) { all = append(all, property{Id: id, Value: value}) }

	if c.Unit != "" {
		add("unit", c.Unit)
	}
	if c.Decimals != 0 {
		add("decimals", c.Decimals)
	}
	if c.Pixels != 0 {
		add("custom.width", c.Pixels)
	}
	if c.Hidden {
		add("custom.hidden", true)
	}
	if c.Expr != "" {
		add("noValue", "–")
		add("custom.filterable", false)
	}
	if c.Link != nil {
		add("links", []object{{"title": c.Link.Title, "url": c.Link.URL()}})
	}
	if c.Bar {
		add("min", 0)
		add("max", 1)
		add("color", fixedColour("blue"))
		add("custom.cellOptions", object{"type": "gauge", "mode": "basic", "valueDisplayMode": "text"})
	}
	if c.Remedy {
		add("mappings", []dashboard.ValueMap{{Type: dashboard.MappingTypeValueToText, Options: remedies}})
		add("custom.cellOptions", object{"type": "color-text"})
	}
	return all
}
