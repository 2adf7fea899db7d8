package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
)

const (
	columnGap = "  "
	// minNameWidth is the least room for the last column. Below that, optional columns are left out.
	minNameWidth = 32
	// maxOtherNameWidth is the most room for a name in another column, on a screen of limited width.
	maxOtherNameWidth = 20
)

// Table returns a table's intro, its heading, at most maxRows lines of rows, its notes and an empty line.
// An empty table has no lines at all. A width or maxRows of 0 means no limit.
func Table(t *report.Table, width, maxRows int) []string {
	if len(t.Rows) == 0 {
		return Paragraph(t.Intro, width)
	}
	l := layout{Table: t, width: width, maxRows: maxRows}
	return slices.Concat(Wrap(t.Intro, width), l.roomy(), Wrap(t.Notes, width), []string{""})
}

// Compact returns a table's heading, and then one line of text for each of at most maxRows rows.
func Compact(t *report.Table, width, maxRows int) []string {
	if len(t.Rows) == 0 {
		return nil
	}
	return layout{Table: t, width: width, maxRows: maxRows}.compact()
}

// layout is a table, and the room for it. Figures are on the left, and the last column is cut where the screen ends.
type layout struct {
	*report.Table
	width, maxRows int
}

// plain returns the heading and some rows, without their lines.
func (l layout) plain(rows []report.Row) []string {
	widths := l.figureWidths(rows, minNameWidth)
	text := []string{l.format(l.heading(), widths, "")}
	for _, row := range rows {
		text = append(text, l.format(row, widths, ""))
	}
	return text
}

func (l layout) heading() report.Row {
	var row report.Row
	for _, heading := range l.Heading {
		row.Cells = append(row.Cells, report.Cell{Text: heading})
	}
	return row
}

// firstRows returns those that fit, at one line each. If some do not, the last says how many.
func (l layout) firstRows() []report.Row {
	if l.maxRows <= 0 || len(l.Rows) <= l.maxRows {
		return l.Rows
	}
	return l.andMore(l.maxRows - 1)
}

// andMore returns the first n rows, and then one that says how many more there are, if there are any.
func (l layout) andMore(n int) []report.Row {
	if n == len(l.Rows) {
		return l.Rows
	}
	more := make([]report.Cell, len(l.Heading))
	more[len(more)-1].Text = strings.TrimSpace(fmt.Sprintf("and %d more %s", len(l.Rows)-n, l.RowsAre))
	return append(slices.Clone(l.Rows[:n]), report.Row{Cells: more})
}

// textOf returns that of a cell in any column but the last.
func (l layout) textOf(cell report.Cell) string {
	if cell.IsName && l.width > 0 {
		return Fit(cell.Text, maxOtherNameWidth)
	}
	return cell.Text
}

// figureWidths returns the width of each column but the last. It is 0 for a column with nothing in it, and for as many
// optional columns as must go for what follows them to have some room.
func (l layout) figureWidths(rows []report.Row, room int) []int {
	widths := make([]int, len(l.Heading)-1)
	for column := range widths {
		widths[column] = widest(rows, func(row report.Row) string { return l.textOf(row.Cells[column]) })
		if widths[column] > 0 {
			widths[column] = max(widths[column], runewidth.StringWidth(l.Heading[column]))
		}
	}

	for _, heading := range l.Optional {
		if l.width > 0 && l.width-totalWidth(widths) < room {
			widths[slices.Index(l.Heading, heading)] = 0
		}
	}
	return widths
}

// widest returns the width of the longest text that some rows have.
func widest(rows []report.Row, textOf func(report.Row) string) int {
	width := 0
	for _, row := range rows {
		width = max(width, runewidth.StringWidth(textOf(row)))
	}
	return width
}

func totalWidth(widths []int) int {
	total := 0
	for _, width := range widths {
		if width > 0 {
			total += width + len(columnGap)
		}
	}
	return total
}

// format aligns a row's figures to the right, and leaves out the columns of width 0.
func (l layout) format(row report.Row, widths []int, beforeName string) string {
	var text strings.Builder
	for column, width := range widths {
		if width > 0 {
			text.WriteString(runewidth.FillLeft(l.textOf(row.Cells[column]), width))
			text.WriteString(columnGap)
		}
	}
	text.WriteString(beforeName)
	text.WriteString(row.Name())
	return Fit(text.String(), l.width)
}
