package main

import "strings"

// Dashboard says what a dashboard shows. How Grafana draws it is decided in the files grafana*.go.
type Dashboard struct {
	Name      string // of its file, and the end of its uid
	Title     string
	Filter    string // label matchers that apply the variables; see Query
	Variables []Variable
	Rows      []Row
}

// Variable is a choice among values that Prometheus gives. With no values it is the empty string.
type Variable struct {
	Name     string
	Title    string // if it differs from the name
	Query    string // in the syntax of Grafana's Prometheus data source
	Regex    string // picks the value from each line of the query's result
	Multiple bool   // several can be chosen, and at first all are
	Hidden   bool   // it follows from the others
	Unsorted bool   // the query's order is kept, and its first value is the default
}

// Row is a titled group of panels.
type Row struct {
	Title     string
	Panels    []Panel
	Collapsed bool
}

// Kind is a type of panel, by Grafana's name for it.
type Kind string

const (
	Graph  Kind = "timeseries"
	Figure Kind = "stat"
	Table  Kind = "table"
)

// Panel is a graph over time, a single figure, or a table.
type Panel struct {
	Kind      Kind
	Title     string
	Unit      string // Grafana's name for it
	Note      string
	WhenEmpty string // what it says in place of "No data"
	Width     uint32 // of 24. Without one, it gets an even part of its row
	Height    uint32
	Queries   []Query
	Columns   []Column
	Alarm     string            // the colour of a figure that is above zero
	Colours   map[string]string // of the lines that have these legends
	Stacked   bool
	Signed    bool // values can be below zero
	Exemplars bool
}

// needsNative is the note of each panel that is empty without native histograms.
// The tests in test/deploy recognise those panels by it.
const needsNative = "Needs native histograms."

// Query is PromQL and its legend. The PromQL has three shorthands: a "$" that opens a selector stands for the
// dashboard's Filter, "[$]" for Grafana's rate interval, and "[$$]" for the dashboard's whole time range.
type Query struct {
	Expr   string
	Legend string
}

// expand replaces the shorthands of a Query.
func (d Dashboard) expand(expr string) string {
	return strings.NewReplacer("{$", "{"+d.Filter, "[$]", "[$__rate_interval]", "[$$]", "[$__range]").Replace(expr)
}

func row(title string, panels ...Panel) Row {
	return Row{Title: title, Panels: panels}
}

// collapsedRow is for what most users lack, or seldom need. Grafana runs no query of it until it is opened.
func collapsedRow(title string, panels ...Panel) Row {
	return Row{Title: title, Panels: panels, Collapsed: true}
}

func graph(title, unit string, queries ...Query) Panel {
	return Panel{Kind: Graph, Title: title, Unit: unit, Height: 8, Queries: queries}
}

func figure(title, unit, expr string) Panel {
	return Panel{Kind: Figure, Title: title, Unit: unit, Height: 3, Queries: []Query{{Expr: expr}}}
}

func query(legend, expr string) Query {
	return Query{Expr: expr, Legend: legend}
}

func (p Panel) withNote(note string) Panel {
	p.Note = note
	return p
}

func (p Panel) whenEmpty(words string) Panel {
	p.WhenEmpty = words
	return p
}

func (p Panel) withExemplars() Panel {
	p.Exemplars = true
	return p
}

func (p Panel) withAlarm(colour string) Panel {
	p.Alarm = colour
	return p
}

func (p Panel) withColours(colours map[string]string) Panel {
	p.Colours = colours
	return p
}

func (p Panel) wide(width uint32) Panel {
	p.Width = width
	return p
}

func (p Panel) high(height uint32) Panel {
	p.Height = height
	return p
}

func (p Panel) stacked() Panel {
	p.Stacked = true
	return p
}

func (p Panel) signed() Panel {
	p.Signed = true
	return p
}
