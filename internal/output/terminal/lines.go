package terminal

import (
	"path"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
)

const (
	lineHeading = "LINE"
	// minLineWidth is the least room for a column of lines. With less, each goes below its kernel.
	minLineWidth = 44
	// compactWidth is the least room for a line and for a name, where a row must keep to one line of text.
	compactWidth = 20

	belowMark = "└ "
)

// lineOf returns a row's line in at most some width, unless that is 0. The line's folders are the first to go.
func lineOf(row report.Row, width int) string {
	label := row.Line.Label
	share := row.LineShare()
	if width <= 0 || runewidth.StringWidth(label+share) <= width {
		return label + share
	}
	return Fit(path.Base(label), max(1, width-len(share))) + share
}

func wholeLine(row report.Row) string { return lineOf(row, 0) }

// roomy returns the heading and the rows. Their lines are in a column if there is room for one, or else below them.
func (l layout) roomy() []string {
	rows := l.firstRows()
	if widest(rows, wholeLine) == 0 {
		return l.plain(rows)
	}
	if text, fits := l.withColumnOfLines(rows, minLineWidth, minNameWidth); fits {
		return text
	}
	return l.withLinesBelow()
}

// compact has the lines only if there is room for a narrow column.
func (l layout) compact() []string {
	rows := l.firstRows()
	if widest(rows, wholeLine) == 0 {
		return l.plain(rows)
	}
	if text, fits := l.withColumnOfLines(rows, max(compactWidth, l.width/3), compactWidth); fits {
		return text
	}
	return l.plain(rows)
}

// withColumnOfLines returns false if the lines and the names cannot each have so much room.
func (l layout) withColumnOfLines(rows []report.Row, forLines, forNames int) (text []string, fits bool) {
	lineWidth := max(widest(rows, wholeLine), len(lineHeading))
	nameWidth := widest(rows, report.Row.Name)
	least := min(lineWidth, forLines) + len(columnGap) + min(nameWidth, forNames)
	widths := l.figureWidths(rows, least)
	if l.width > 0 {
		room := l.width - totalWidth(widths)
		if room < least {
			return nil, false
		}
		lineWidth = min(lineWidth, max(forLines, room-len(columnGap)-nameWidth))
	}

	column := func(line string) string { return runewidth.FillRight(line, lineWidth) + columnGap }
	text = []string{l.format(l.heading(), widths, column(lineHeading))}
	for _, row := range rows {
		text = append(text, l.format(row, widths, column(lineOf(row, lineWidth))))
	}
	return text, true
}

func (l layout) withLinesBelow() []string {
	rows := l.andMore(l.rowsThatFit())
	widths := l.figureWidths(rows, minNameWidth)

	text := []string{l.format(l.heading(), widths, "")}
	for _, row := range rows {
		text = append(text, l.format(row, widths, ""))
		line := lineOf(row, max(1, l.width-runewidth.StringWidth(belowMark)))
		if line == "" {
			continue
		}
		// It starts below the name, or further left if it is long.
		indent := min(totalWidth(widths), l.width-runewidth.StringWidth(belowMark+line))
		text = append(text, Fit(strings.Repeat(" ", max(0, indent))+belowMark+line, l.width))
	}
	return text
}

// rowsThatFit returns how many can be shown when a row's line takes a line of text too.
func (l layout) rowsThatFit() int {
	if l.maxRows <= 0 {
		return len(l.Rows)
	}

	taken := 0
	for i, row := range l.Rows {
		taken++
		if row.Line.Label != "" {
			taken++
		}
		isLast := i == len(l.Rows)-1
		if taken > l.maxRows || taken == l.maxRows && !isLast { // one is left to say how many more there are
			return i
		}
	}
	return len(l.Rows)
}
