package view

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Screen is the room that there is. 0 means no limit.
type Screen struct{ Width, Rows int }

// table has figures on the left and a name last, where it can be cut.
type table struct {
	rows  [][]string // the first is the heading
	spare []int      // columns to leave out when it is narrow, the least useful first
}

func newTable(heading ...string) *table { return &table{rows: [][]string{heading}} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// shortestName is the least room for a name, below which columns are left out.
const shortestName = 32

// render returns at most `most` rows of the table, or all if that is 0, and an empty line.
func (t *table) render(width, most int) (lines []string) {
	if len(t.rows) == 1 {
		return nil
	}
	rows, last := t.rows, len(t.rows[0])-1
	if most > 0 && len(rows) > most+1 {
		more := make([]string, last+1)
		more[last] = fmt.Sprintf("and %d more", len(rows)-most)
		rows = append(slices.Clone(rows[:most]), more)
	}
	widths, used := make([]int, last), 0
	for c := range widths {
		if slices.ContainsFunc(rows[1:], func(row []string) bool { return row[c] != "" }) {
			for _, row := range rows {
				widths[c] = max(widths[c], runewidth.StringWidth(row[c])+2)
			}
		}
		used += widths[c]
	}
	for _, c := range t.spare {
		if width > 0 && width-used < shortestName {
			used, widths[c] = used-widths[c], 0
		}
	}
	for _, row := range rows {
		line := ""
		for c, w := range widths {
			if w > 0 {
				line += runewidth.FillLeft(row[c], w-2) + "  "
			}
		}
		lines = append(lines, fit(line+row[last], width))
	}
	return append(lines, "")
}

func fit(line string, width int) string {
	if width == 0 {
		return line
	}
	return runewidth.Truncate(line, width, "…")
}

// digits writes three significant digits.
func digits(v float64) string {
	return strconv.FormatFloat(v, 'f', max(0, min(2, 2-int(math.Floor(math.Log10(max(v*1.0005, 1)))))), 64)
}

func duration(seconds float64) string {
	switch {
	case math.IsNaN(seconds) || math.IsInf(seconds, 0):
		return ""
	case seconds >= 0.9995 || seconds == 0:
		return digits(seconds) + " s"
	case seconds >= 0.9995e-3:
		return digits(seconds*1e3) + " ms"
	}
	return digits(seconds*1e6) + " µs"
}

func size(bytes float64) string {
	unit := max(0, min(4, int(math.Log2(max(bytes, 1))/10)))
	return digits(bytes/math.Ldexp(1, 10*unit)) + " " + []string{"B", "KiB", "MiB", "GiB", "TiB"}[unit]
}

func percent(ratio float64) string {
	if math.IsNaN(ratio) {
		return ""
	}
	return strconv.FormatFloat(100*ratio, 'f', 1, 64) + "%"
}

func whole(n float64) string { return strconv.FormatFloat(n, 'f', 0, 64) }

func join(sections ...[]string) string {
	return strings.TrimRight(strings.Join(slices.Concat(sections...), "\n"), "\n") + "\n"
}
