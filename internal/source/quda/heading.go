package quda

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
)

// headingSyntax finds "volume", a column that every kind of file has. If it is the first column, the first group is
// the separator after it. Otherwise the second group is the separator before it.
var headingSyntax = regexp.MustCompile(`(?i)` +
	`(?:^|[\r\n])[ "]*volume[ "]*([\t,;])` + `|` +
	`([\t,;])[ "]*volume[ "]*(?:[\t,;\r\n]|$)`)

// spacedHeadingSyntax finds the key's columns in a file whose tabs a terminal or an editor has turned into spaces.
var spacedHeadingSyntax = regexp.MustCompile(`(?i)\bvolume +name +aux\b`)

// unitSyntax matches a column of times or bytes that has been given a unit, such as "time (ms)".
var unitSyntax = regexp.MustCompile(`^(time|\w+-mem) *[(\[]`)

// respell turns the names of two words back into QUDA's spelling.
var respell = strings.NewReplacer(" mem", "-mem", "_mem", "-mem", "total_", "total ", "total-", "total ").Replace

// readHeading takes the columns and the kind of file from the line that names the columns, and passes over any other.
func (f *file) readHeading(line string) error {
	match := headingSyntax.FindStringSubmatch(line)
	if match == nil && spacedHeadingSyntax.MatchString(line) {
		return errors.New("the columns are separated by spaces: copy the file itself, since only its tabs tell them apart")
	}
	if match == nil {
		return nil
	}
	// Keys hold commas and semicolons themselves, so only tabs can separate the columns.
	if separator := match[1] + match[2]; separator != "\t" {
		return fmt.Errorf("the columns are separated by %q: save the file with tabs, as QUDA does", separator)
	}

	if strings.Count(line, "\t") >= maxColumns {
		return fmt.Errorf("the heading is over the limit of %d columns", maxColumns)
	}

	names := splitCells(respell(strings.ToLower(line)))
	// A file may lack these columns, so one that was renamed would go unnoticed.
	if i := slices.IndexFunc(names, unitSyntax.MatchString); i >= 0 {
		return fmt.Errorf("the column %.40q has a unit: keep QUDA's names, and its seconds and bytes", names[i])
	}

	// Any column of a kind's own tells that kind, so that a file with one missing is not taken for a tune cache.
	f.columns = names
	switch {
	case f.columns.has("total time") || f.columns.has("calls"):
		f.kind = gpulog.Modeled
		return f.columns.require("volume", "name", "aux", "calls", "total time")
	case f.isTrace || f.columns.hasMemory():
		f.kind = gpulog.ModeledTrace
		f.startTrace()
		return f.checkTraceColumns()
	default:
		f.kind = gpulog.Tuned
		return f.columns.require("volume", "name", "aux")
	}
}

// checkTraceColumns also holds the key's columns to their order, since a trace's rows have a cell there that
// the heading lacks. In any other order no row can be trusted, so the heading is dropped.
func (f *file) checkTraceColumns() error {
	if err := f.columns.require("volume", "name", "aux", "time"); err != nil {
		return err
	}
	volume := f.columns.index("volume")
	if f.columns.index("name") != volume+1 || f.columns.index("aux") != volume+2 {
		f.columns = nil
		return errors.New("a trace's rows can be read only if volume, name and aux follow one another, as QUDA writes them")
	}
	return nil
}
