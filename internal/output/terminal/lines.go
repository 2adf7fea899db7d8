package terminal

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

const (
	// minLineWidth is the least room for a column of lines. With less, each goes below its kernel.
	minLineWidth = 44
	// nearlyAll is the share of a kernel's time from which a line's is not shown.
	nearlyAll = 0.95

	belowMark = "└ "
)

// addLines gives the rows of some work their hottest lines.
func (t *table) addLines(work []totals.Work, hottest map[string]totals.HotLine) {
	t.lines = map[string]totals.HotLine{}
	for _, w := range work {
		if line, known := hottest[w.Name]; known {
			t.lines[rowName(w)] = line
		}
	}
}

func nameOf(row []string) string { return row[len(row)-1] }

// lineOf returns a row's line in at most some width, unless that is 0. The line's folders are the first to go.
func (t *table) lineOf(row []string, width int) string {
	line, known := t.lines[nameOf(row)]
	if !known {
		return ""
	}

	share := ""
	if line.Share < nearlyAll {
		share = fmt.Sprintf(" (%.0f%%)", 100*line.Share)
	}
	if width <= 0 || runewidth.StringWidth(line.Label+share) <= width {
		return line.Label + share
	}
	return fit(path.Base(line.Label), max(1, width-len(share))) + share
}

// widest returns the width of the longest text that some rows have.
func widest(rows [][]string, textOf func(row []string) string) int {
	width := 0
	for _, row := range rows {
		width = max(width, runewidth.StringWidth(textOf(row)))
	}
	return width
}

// withLines is [table.plain] with the rows' lines: in a column if there is room for one, and otherwise below the names.
func (t *table) withLines(width, maxRows int) []string {
	const heading = "LINE"

	rows := t.firstRows(maxRows)
	longest := widest(rows, func(row []string) string { return t.lineOf(row, 0) })
	if longest == 0 {
		return t.plain(width, maxRows)
	}

	lineWidth := max(longest, len(heading))
	nameWidth := widest(rows, nameOf)
	least := min(lineWidth, minLineWidth) + len(columnGap) + min(nameWidth, minNameWidth)
	widths := t.figureWidths(rows)
	t.dropOptionalColumns(widths, width, least)
	if width > 0 {
		room := width - totalWidth(widths)
		if room < least {
			return t.withLinesBelow(width, maxRows)
		}
		lineWidth = min(lineWidth, max(minLineWidth, room-len(columnGap)-nameWidth))
	}

	format := func(row []string, line string) string {
		cells := slices.Clone(row)
		cells[len(cells)-1] = runewidth.FillRight(line, lineWidth) + columnGap + nameOf(row)
		return fit(formatRow(cells, widths), width)
	}
	text := []string{format(t.heading, heading)}
	for _, row := range rows {
		text = append(text, format(row, t.lineOf(row, lineWidth)))
	}
	return text
}

func (t *table) withLinesBelow(width, maxRows int) []string {
	rows := t.andMore(t.rowsThatFit(maxRows))
	widths := t.figureWidths(rows)
	t.dropOptionalColumns(widths, width, minNameWidth)

	text := []string{fit(formatRow(t.heading, widths), width)}
	for _, row := range rows {
		text = append(text, fit(formatRow(row, widths), width))
		line := t.lineOf(row, max(1, width-runewidth.StringWidth(belowMark)))
		if line == "" {
			continue
		}
		// It starts below the name, or further left if it is long.
		indent := min(totalWidth(widths), width-runewidth.StringWidth(belowMark+line))
		text = append(text, fit(strings.Repeat(" ", max(0, indent))+belowMark+line, width))
	}
	return text
}

// rowsThatFit returns how many can be shown in so many lines of text, when a row's line takes one too.
func (t *table) rowsThatFit(maxLines int) int {
	if maxLines <= 0 {
		return len(t.rows)
	}

	taken := 0
	for i, row := range t.rows {
		taken++
		if _, hasLine := t.lines[nameOf(row)]; hasLine {
			taken++
		}
		isLast := i == len(t.rows)-1
		if taken > maxLines || taken == maxLines && !isLast { // one is left to say how many more there are
			return i
		}
	}
	return len(t.rows)
}
