package terminal

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/answer"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
)

// Summary returns the verdicts and the answer, the errors and NaNs, the peaks of memory, then tables of devices, ranks,
// graphs, kernels, the warm-up, collectives, regions, copies and log sites, and last what is missing.
func Summary(run report.Run, s Screen) string {
	r := report.New(run, s.Options())

	first := opening(r, s)
	rest := s
	if s.Rows > 0 {
		rest.Rows = max(1, s.Rows-len(first))
	}
	first = append(first, Table(r.Errors(), s.Width, errorRows(rest))...)
	last := losses(r, s)

	// On a screen of limited height, the kernels get the rows that the other tables leave.
	above := slices.Concat(
		Paragraph(r.Memory().Intro, s.Width),
		Table(r.Devices(), s.Width, s.Rows/3),
		Table(r.Ranks(), s.Width, rankTableRows(s)),
		Table(r.Graphs(), s.Width, minorTableRows(s)),
	)
	below := Table(r.WarmUp(), s.Width, min(minorTableRows(s), mostWarmUpRows))
	for _, table := range r.Others() {
		below = append(below, Table(table, s.Width, minorTableRows(s))...)
	}
	kernels := r.Kernels()
	linesTaken := len(first) + len(above) + len(below) + len(last)
	linesTaken += len(Wrap(slices.Concat(kernels.Intro, kernels.Notes), s.Width))

	middle := slices.Concat(above, Table(kernels, s.Width, kernelRows(s, linesTaken)), below)
	if s.Rows > 0 {
		middle = Shorten(middle, s.Rows-len(first)-len(last), s.Width)
	}
	return join(first, middle, last)
}

// Compare returns the verdicts, errors and NaNs of two runs, each kernel's time in them with the largest change first,
// and what each of them lacks.
func Compare(earlier, later report.Run, s Screen) string {
	before := report.New(earlier, s.Options())
	after := report.New(later, s.Options())
	troubleOf := func(title string, r *report.Report) []string {
		return titled(title, append(opening(r, s), Table(r.Errors(), s.Width, errorRows(s))...))
	}
	return join(
		troubleOf("Before:", before),
		troubleOf("After:", after),
		Table(report.Compare(before, after), s.Width, s.Rows),
		titled("Before:", append(losses(before, s), "")),
		titled("After:", losses(after, s)),
	)
}

// titled puts a title above a section, unless that is empty.
func titled(title string, section []string) []string {
	if len(section) == 0 {
		return nil
	}
	return slices.Insert(section, 0, title)
}

// opening returns the verdicts, the answer and an empty line, or nothing if there is neither. They take at most half
// of a screen.
func opening(r *report.Report, s Screen) []string {
	verdicts := r.Verdicts()
	lines := Wrap(append(verdicts, r.Answer(answer.MostLines-len(verdicts))...), s.Width)
	if len(lines) == 0 {
		return nil
	}
	if s.Rows > 0 {
		lines = Shorten(lines, s.Rows/2, s.Width)
	}
	return append(lines, "")
}

func losses(r *report.Report, s Screen) []string {
	sentences, _ := r.Losses()
	return Wrap(sentences, s.Width)
}

// Shorten returns at most so many lines, but at least one. If some do not fit, the last says so.
func Shorten(lines []string, most, width int) []string {
	if len(lines) <= most {
		return lines
	}
	kept := slices.Clone(lines[:max(0, most-1)])
	note := fmt.Sprintf("… %d more lines do not fit", len(lines)-len(kept))
	return append(kept, Fit(note, width))
}

// join returns the lines of several sections as one text, which ends in one line feed.
func join(sections ...[]string) string {
	all := strings.Join(slices.Concat(sections...), "\n")
	return strings.TrimRight(all, "\n") + "\n"
}
