package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// Table has figures first, and a name in its last column. One with no intro and no rows is not shown.
type Table struct {
	Title    string
	Intro    []string // sentences above the heading
	Heading  []string
	Rows     []Row
	Notes    []string // sentences below the rows
	Optional []string // headings of the columns to leave out where room is short, the least useful first
	RowsAre  string   // ends "and 5 more", where the reader must know what does not fit
}

// Row has a cell for each heading.
type Row struct {
	Cells []Cell
	Line  totals.HotLine // from which its work has had the most time; with no label if that is not known
}

// Cell is a figure, some words, or empty.
type Cell struct {
	Text     string
	Value    float64 // of a figure
	IsFigure bool
	IsName   bool // it is a user's, and may be long
}

func newTable(title string, heading ...string) *Table { return &Table{Title: title, Heading: heading} }

func (t *Table) add(cells ...Cell) { t.Rows = append(t.Rows, Row{Cells: cells}) }

// IsEmpty reports a table with nothing to show.
func (t *Table) IsEmpty() bool { return len(t.Intro) == 0 && len(t.Rows) == 0 }

// Name returns the text of the last cell.
func (r Row) Name() string { return r.Cells[len(r.Cells)-1].Text }

// LineShare returns text such as " (60%)", or "" if the row has no line, or one with nearly all of its time.
func (r Row) LineShare() string {
	const nearlyAll = 0.95

	if r.Line.Label == "" || r.Line.Share >= nearlyAll {
		return ""
	}
	return fmt.Sprintf(" (%.0f%%)", 100*r.Line.Share)
}

// Filled returns the indexes of the columns in which some row has something.
func (t *Table) Filled() []int {
	var columns []int
	for column := range t.Heading {
		if slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Cells[column].Text != "" }) {
			columns = append(columns, column)
		}
	}
	return columns
}

// SortBy puts the largest figure of a column first, and after its figures its words, in the alphabet's order.
func (t *Table) SortBy(column int) {
	size := func(c Cell) float64 {
		if !c.IsFigure {
			return math.Inf(-1)
		}
		return c.Value
	}
	slices.SortStableFunc(t.Rows, func(a, b Row) int {
		first := a.Cells[column]
		second := b.Cells[column]
		return cmp.Or(cmp.Compare(size(second), size(first)), cmp.Compare(first.Text, second.Text))
	})
}

// largestFirst returns the keys whose value is above 0. Equal values are in the order of their keys.
func largestFirst(values map[string]float64) []string {
	keys := totals.KeysByLargest(values)
	return slices.DeleteFunc(keys, func(key string) bool { return values[key] <= 0 })
}
