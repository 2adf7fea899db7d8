package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

const (
	columnGap = "  "
	// minNameWidth is the least room for a name. Below that, optional columns are left out.
	minNameWidth = 32
)

// table has figures on the left and a name in the last column, where it can be cut.
type table struct {
	heading  []string
	rows     [][]string
	optional []string // headings of the columns to leave out on a narrow screen, the least useful first
	notes    []string // lines below the rows
	rowsAre  string   // ends "and 5 more", where the reader must know what does not fit

	lines map[string]totals.HotLine // of the rows, by their names
}

func newTable(heading ...string) *table {
	return &table{heading: heading}
}

func (t *table) add(cells ...string) {
	t.rows = append(t.rows, cells)
}

// render returns the heading, at most maxRows rows, the notes and an empty line. A table with no rows
// has no lines at all. A width or maxRows of 0 means no limit.
func (t *table) render(width, maxRows int) []string {
	if len(t.rows) == 0 {
		return nil
	}

	return slices.Concat(t.withLines(width, maxRows), wrapAll(t.notes, width), []string{""})
}

// plain returns the heading and the rows.
func (t *table) plain(width, maxRows int) []string {
	rows := t.firstRows(maxRows)
	widths := t.figureWidths(rows)
	t.dropOptionalColumns(widths, width, minNameWidth)

	lines := []string{fit(formatRow(t.heading, widths), width)}
	for _, row := range rows {
		lines = append(lines, fit(formatRow(row, widths), width))
	}
	return lines
}

// firstRows returns at most maxRows rows. If some do not fit, the last says how many.
func (t *table) firstRows(maxRows int) [][]string {
	if maxRows <= 0 || len(t.rows) <= maxRows {
		return t.rows
	}
	return t.andMore(maxRows - 1)
}

// andMore returns the first n rows, and then one that says how many more there are, if there are any.
func (t *table) andMore(n int) [][]string {
	if n == len(t.rows) {
		return t.rows
	}
	shown := slices.Clone(t.rows[:n])
	more := make([]string, len(t.heading))
	more[len(more)-1] = strings.TrimSpace(fmt.Sprintf("and %d more %s", len(t.rows)-len(shown), t.rowsAre))
	return append(shown, more)
}

// figureWidths returns the width of each column but the name. It is 0 for a column with no figures.
func (t *table) figureWidths(rows [][]string) []int {
	widths := make([]int, len(t.heading)-1)
	for column := range widths {
		for _, row := range rows {
			widths[column] = max(widths[column], runewidth.StringWidth(row[column]))
		}
		if widths[column] > 0 {
			widths[column] = max(widths[column], runewidth.StringWidth(t.heading[column]))
		}
	}
	return widths
}

// dropOptionalColumns sets their widths to 0, one by one, until what follows the figures has some room.
func (t *table) dropOptionalColumns(widths []int, screenWidth, room int) {
	for _, heading := range t.optional {
		if screenWidth <= 0 || screenWidth-totalWidth(widths) >= room {
			return
		}
		widths[slices.Index(t.heading, heading)] = 0
	}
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

// formatRow aligns the figures to the right, and leaves out the columns of width 0.
func formatRow(cells []string, widths []int) string {
	var line strings.Builder
	for column, width := range widths {
		if width > 0 {
			line.WriteString(runewidth.FillLeft(cells[column], width))
			line.WriteString(columnGap)
		}
	}
	line.WriteString(nameOf(cells))
	return line.String()
}

// join returns the lines of several sections as one text, which ends in one line feed.
func join(sections ...[]string) string {
	all := strings.Join(slices.Concat(sections...), "\n")
	return strings.TrimRight(all, "\n") + "\n"
}

// largestFirst returns the keys whose value is above 0. Equal values are in the order of their keys.
func largestFirst(values map[string]float64) []string {
	keys := totals.KeysByLargest(values)
	return slices.DeleteFunc(keys, func(key string) bool { return values[key] <= 0 })
}
