package page

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
)

// withBars has the headings of the columns whose figures are also drawn. Those of one table have one scale.
var withBars = []string{"SHARE", "BEFORE", "AFTER", "COMPUTE", "WAITING", "GPU PEAK"}

// searchFrom is how many rows get a table a search box.
const searchFrom = 12

// tableView is a table as page.html takes it: without its empty columns, and with its rows' lines in a column.
type tableView struct {
	ID, Title    string
	Intro, Notes []string
	Heading      []cellView
	Rows         [][]cellView
	HasSearch    bool
	IsFolded     bool // its rows show only on a click
}

type cellView struct {
	Text  string
	Class string
	Value string // to sort by; "" for words
	Bar   string // a percentage of the cell's width, or ""
}

// tableViews leaves out the tables that are empty. A label says which run they are of.
func tableViews(label string, tables ...*report.Table) []tableView {
	var views []tableView
	for _, t := range tables {
		if !t.IsEmpty() {
			views = append(views, newTableView(t, label))
		}
	}
	return views
}

func folded(views []tableView) []tableView {
	for i := range views {
		views[i].IsFolded = true
		views[i].HasSearch = false
	}
	return views
}

func newTableView(t *report.Table, label string) tableView {
	v := tableView{Title: t.Title, Intro: t.Intro, Notes: t.Notes, HasSearch: len(t.Rows) >= searchFrom}
	v.ID = strings.ToLower(strings.ReplaceAll(strings.TrimSpace(t.Title+" "+label), " ", "-"))
	if label != "" {
		v.Title = label + ": " + t.Title
	}
	if len(t.Rows) > mostRows {
		v.Notes = append(v.Notes, fmt.Sprintf("These are the first %d rows of %d.", mostRows, len(t.Rows)))
		t.Rows = t.Rows[:mostRows]
	}

	v.Rows = make([][]cellView, len(t.Rows))
	scale := largestWithBar(t)
	for _, column := range t.Filled() {
		if column == len(t.Heading)-1 {
			v.addLines(t)
		}
		v.addColumn(t, column, scale)
	}
	return v
}

func largestWithBar(t *report.Table) (largest float64) {
	for column, heading := range t.Heading {
		if !slices.Contains(withBars, heading) {
			continue
		}
		for _, row := range t.Rows {
			largest = max(largest, row.Cells[column].Value)
		}
	}
	return largest
}

func (v *tableView) addColumn(t *report.Table, column int, scale float64) {
	heading := t.Heading[column]
	hasBars := slices.Contains(withBars, heading) && scale > 0
	class := classOf(t, column)
	v.Heading = append(v.Heading, cellView{Text: heading, Class: class})

	for i, row := range t.Rows {
		cell := row.Cells[column]
		view := cellView{Text: cell.Text, Class: class}
		if cell.IsFigure {
			view.Value = strconv.FormatFloat(cell.Value, 'g', 6, 64)
		}
		if hasBars {
			view.Bar = percent(cell.Value / scale)
		}
		v.Rows[i] = append(v.Rows[i], view)
	}
}

// classOf returns a column's classes in page.css.
func classOf(t *report.Table, column int) string {
	hasFigures := slices.ContainsFunc(t.Rows, func(row report.Row) bool { return row.Cells[column].IsFigure })
	var classes []string
	switch {
	case column == len(t.Heading)-1:
		classes = append(classes, "last")
	case !hasFigures:
		classes = append(classes, "words")
	case slices.Contains(withBars, t.Heading[column]):
		classes = append(classes, "bar")
	}
	if slices.Contains(t.Optional, t.Heading[column]) {
		classes = append(classes, "optional")
	}
	return strings.Join(classes, " ")
}

func (v *tableView) addLines(t *report.Table) {
	const class = "line"

	if !slices.ContainsFunc(t.Rows, func(row report.Row) bool { return row.Line.Label != "" }) {
		return
	}
	v.Heading = append(v.Heading, cellView{Text: "LINE", Class: class})
	for i, row := range t.Rows {
		v.Rows[i] = append(v.Rows[i], cellView{Text: row.Line.Label + row.LineShare(), Class: class})
	}
}
