package top

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
)

// compact returns a table's heading, and one line for each of at most so many rows.
func compact(t *report.Table, width, rows int) []line {
	return headed(terminal.Compact(t, width, rows))
}

func headed(table []string) []line {
	lines := linesOf(body, table...)
	if len(lines) > 0 {
		lines[0].role = heading
	}
	return lines
}

// compactTable draws the list with one line for each row.
func (l *list) compactTable(t *report.Table, s terminal.Screen) []line {
	if len(t.Rows) == 0 {
		return linesOf(body, t.Intro...)
	}
	rows := max(1, s.Rows-1)
	l.arrange(t, rows)
	t.Rows = t.Rows[:min(len(t.Rows), rows)] // no line is spent on how many more there are
	return compact(t, s.Width, rows)
}

// table draws the list with its intro and its notes, and with whole lines of code.
func (l *list) table(t *report.Table, ifEmpty string, s terminal.Screen) []line {
	if t.IsEmpty() {
		return linesOf(body, ifEmpty)
	}
	intro := linesOf(body, terminal.Wrap(t.Intro, s.Width)...)
	notes := linesOf(hint, terminal.Wrap(t.Notes, s.Width)...)
	t.Intro = nil
	t.Notes = nil

	const headingAndGap = 2
	room := max(2, s.Rows-len(intro)-len(notes)-headingAndGap)
	fitting := room
	if len(terminal.Table(t, s.Width, 0)) > len(t.Rows)+headingAndGap { // lines of code are below their rows
		fitting = room / 2
	}
	l.arrange(t, fitting)
	return slices.Concat(intro, headed(terminal.Table(t, s.Width, room)), notes)
}

// arrange sorts a table, and takes away the rows that are scrolled past. The sorted column stays in sight.
func (l *list) arrange(t *report.Table, fitting int) {
	l.headings = nil
	for _, column := range t.Filled() {
		l.headings = append(l.headings, t.Heading[column])
	}
	if column := slices.Index(t.Heading, l.sortBy); column >= 0 {
		t.SortBy(column)
		t.Optional = slices.DeleteFunc(t.Optional, func(heading string) bool { return heading == l.sortBy })
	}
	if l.reversed {
		slices.Reverse(t.Rows)
	}

	l.scroll(len(t.Rows), fitting)
	t.Rows = t.Rows[l.offset:]
}

// text draws the list as lines that only scroll.
func (l *list) text(lines []string, rows int) []line {
	l.scroll(len(lines), rows)
	return linesOf(body, terminal.Shorten(lines[l.offset:], rows, 0)...)
}

// scroll brings the offset into its range.
func (l *list) scroll(rows, fitting int) {
	l.page = max(1, fitting-1) // the last line may only say how many more there are
	l.offset = max(0, min(l.offset, rows-fitting))
}
