package quda

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/analysis/kernelname"
)

// splitCells returns a line's cells, without QUDA's padding or the quotes that a spreadsheet adds.
func splitCells(line string) []string {
	cells := strings.Split(line, "\t")
	for i, cell := range cells {
		cell = strings.TrimSpace(cell)
		if len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"' {
			cell = strings.TrimSpace(cell[1 : len(cell)-1])
		}
		cells[i] = cell
	}
	return cells
}

// columns are the names in a file's heading, in lower case. They differ between versions of QUDA.
type columns []string

// index returns -1 for a column that the file lacks.
func (c columns) index(name string) int { return slices.Index(c, name) }

func (c columns) has(name string) bool { return c.index(name) >= 0 }

func (c columns) require(names ...string) error {
	for _, name := range names {
		if !c.has(name) {
			return fmt.Errorf("the column %q is missing", name)
		}
	}
	return nil
}

// cell returns a row's cell in the named column, if it has one.
func (c columns) cell(row []string, name string) (string, bool) {
	i := c.index(name)
	if i < 0 || i >= len(row) {
		return "", false
	}
	return row[i], true
}

// number reads a cell that must be a number from 0 to limit.
func (c columns) number(row []string, name string, limit float64) (float64, error) {
	cell, found := c.cell(row, name)
	if !found {
		return 0, fmt.Errorf("the row has no %q", name)
	}
	value, ok := parseNumber(cell, limit)
	switch {
	case ok:
		return value, nil
	case commaInNumber.MatchString(cell):
		return 0, errLocalNumber(name, cell)
	}
	return 0, fmt.Errorf("%q is %.40q, which is not a number from 0 to %g", name, cell, limit)
}

// Numbers as a spreadsheet writes them for its locale, where 1,234 and 1.234 can each mean the other.
var (
	commaInNumber    = regexp.MustCompile(`^[\d.]+,\d`)
	pointInThousands = regexp.MustCompile(`^\d{1,3}\.\d{3}$`)
)

func errLocalNumber(name, cell string) error {
	return fmt.Errorf("%q is %.40q: save numbers with a decimal point, and no separator of thousands", name, cell)
}

// wholeNumber is number for calls and bytes.
func (c columns) wholeNumber(row []string, name string, limit float64) (uint64, error) {
	value, err := c.number(row, name, limit)
	if err != nil {
		return 0, err
	}
	cell, _ := c.cell(row, name)
	switch {
	case strings.Contains(cell, ".") && pointInThousands.MatchString(cell): // the first test is the quick one
		return 0, errLocalNumber(name, cell)
	case value != math.Trunc(value):
		return 0, fmt.Errorf("%q is %.40q, which is not a whole number", name, cell)
	}
	return uint64(value), nil
}

// key reads the key in a row of a profile or a tune cache. The row may lack its last cell, the comment.
func (c columns) key(row []string) (kernelname.QUDAKey, error) {
	volume, hasVolume := c.cell(row, "volume")
	name, hasName := c.cell(row, "name")
	aux, hasAux := c.cell(row, "aux")
	if !hasVolume || !hasName || !hasAux || len(row) < len(c)-1 {
		return kernelname.QUDAKey{}, fmt.Errorf("the row has %d of %d cells", len(row), len(c))
	}

	key := kernelname.QUDAKey{Volume: volume, Name: name, Aux: aux}
	return key, checkKey(key)
}

var errNoName = errors.New("the row has no name")

// checkKey refuses the keys that only editing can have made.
func checkKey(key kernelname.QUDAKey) error {
	// A row of totals or of units has no name.
	if key.Name == "" {
		return errNoName
	}
	// A spreadsheet puts quotes around a cell that holds a tab.
	// Splitting the row there puts the cells after it under the wrong columns.
	for _, cell := range [...]string{key.Volume, key.Name, key.Aux} {
		if strings.HasPrefix(cell, `"`) != strings.HasSuffix(cell, `"`) {
			return fmt.Errorf("%.40q is part of a quoted cell: take the tab or line end out of that cell", cell)
		}
	}
	return nil
}

// parseNumber reports false for anything but a number from 0 to limit, and so for NaN.
func parseNumber(text string, limit float64) (float64, bool) {
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && value >= 0 && value <= limit
}

// maxSeconds is about 30 years, and fits in an int64 as nanoseconds.
const maxSeconds = 1e9

func nanoseconds(seconds float64) int64 {
	return int64(math.Round(seconds * 1e9))
}
