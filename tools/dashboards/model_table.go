package main

import (
	"fmt"
	"strings"
)

// Column is a label of a table's series, or the value of one query. Series with the same labels make one row.
type Column struct {
	Title    string
	Label    string
	Expr     string
	Unit     string
	Decimals int // without a number, Grafana chooses
	Pixels   int // without a width, it shares what the others leave
	Link     *Link
	Bar      bool // a share, drawn as a bar
	Remedy   bool // a value of gpu_device_health, shown in words
	Hidden   bool // it is there for a link, or its query for its labels
	Sorting  Sorting
}

// Sorting is the order in which a column puts the rows at first.
type Sorting int

const (
	Unsorted Sorting = iota
	LowestFirst
	HighestFirst
)

// Link leads from a table's row to a dashboard. Each of the row's labels sets the variable of the same name there.
type Link struct {
	Title     string
	Dashboard string
	Labels    []string
}

var (
	toGPU      = &Link{"Open this GPU", "gpu", []string{"instance", "gpu"}}
	toWorkload = &Link{"Open this workload", "workload", []string{"workload", "namespace"}}
	toPod      = &Link{"Open this workload here", "workload", []string{"workload", "namespace", "pod", "instance"}}
)

// URL keeps the data source and the time range.
func (l Link) URL() string {
	parameters := []string{"${datasource:queryparam}", "${__url_time_range}"}
	for _, name := range l.Labels {
		parameters = append(parameters, fmt.Sprintf("var-%s=${__data.fields.%s.text:percentencode}", name, name))
	}
	return "/d/" + uid(l.Dashboard) + "?" + strings.Join(parameters, "&")
}

func table(title string, columns ...Column) Panel {
	panel := Panel{Kind: Table, Title: title, Height: 8, Columns: columns}
	for _, column := range columns {
		if column.Expr != "" {
			panel.Queries = append(panel.Queries, Query{Expr: column.Expr})
		}
	}
	return panel
}

func label(title, name string) Column {
	return Column{Title: title, Label: name, Unit: "string"}
}

func value(title, unit, expr string) Column {
	return Column{Title: title, Expr: expr, Unit: unit, Pixels: 110}
}

func hours(title, seconds string) Column {
	return Column{Title: title, Expr: seconds + " / 3600", Decimals: 2, Pixels: 140}
}

func bar(title, expr string) Column {
	return Column{Title: title, Expr: expr, Unit: share, Decimals: 1, Pixels: 150, Bar: true}
}

// rowsOf gives a table the labels of a query whose values say nothing.
func rowsOf(expr string) Column {
	return Column{Title: "rows", Expr: expr, Hidden: true}
}

func (c Column) wide(pixels int) Column {
	c.Pixels = pixels
	return c
}

func (c Column) linked(link *Link) Column {
	c.Link = link
	return c
}

func (c Column) hidden() Column {
	c.Hidden = true
	return c
}

func (c Column) sorted(sorting Sorting) Column {
	c.Sorting = sorting
	return c
}
