package main

import "strings"

// Dashboard says what a dashboard shows. How Grafana draws it is decided in grafana.go.
type Dashboard struct {
	Name      string // of its file, and the end of its uid
	Title     string
	Filter    string // label matchers that apply the variables; see Query
	Variables []Variable
	Rows      []Row
}

// Variable lets the user choose among a label's values.
type Variable struct {
	Label    string
	From     string // the selector of the series that have those values
	Multiple bool   // several can be chosen, and at first all are
}

// Row is a titled group of panels.
type Row struct {
	Title  string
	Panels []Panel
}

// Panel is a graph over time, or with Stat a single figure.
type Panel struct {
	Title     string
	Unit      string // Grafana's name for it
	Note      string
	Queries   []Query
	Stat      bool
	Stacked   bool
	Exemplars bool
}

// needsNative is the note of each panel that is empty without native histograms.
// The tests in test/deploy recognise those panels by it.
const needsNative = "Needs native histograms."

// Query is PromQL and its legend. The PromQL has two shorthands: a "$" that opens a selector stands
// for the dashboard's Filter, and "[$]" for Grafana's rate interval.
type Query struct {
	Expr   string
	Legend string
}

// expand replaces the shorthands of a Query.
func (d Dashboard) expand(expr string) string {
	return strings.NewReplacer("{$", "{"+d.Filter, "[$]", "[$__rate_interval]").Replace(expr)
}

func row(title string, panels ...Panel) Row {
	return Row{Title: title, Panels: panels}
}

func graph(title, unit string, queries ...Query) Panel {
	return Panel{Title: title, Unit: unit, Queries: queries}
}

func figure(title, unit, expr string) Panel {
	return Panel{Title: title, Unit: unit, Queries: []Query{{Expr: expr}}, Stat: true}
}

func query(legend, expr string) Query {
	return Query{Expr: expr, Legend: legend}
}

func (p Panel) withNote(note string) Panel {
	p.Note = note
	return p
}

func (p Panel) withExemplars() Panel {
	p.Exemplars = true
	return p
}

func (p Panel) stacked() Panel {
	p.Stacked = true
	return p
}
