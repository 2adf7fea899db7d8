package top

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/answer"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
)

// The kernels have the last lines of the home tab, their heading included. Above them the GPUs get only what is spare.
const (
	leastKernelLines = 4
	usualKernelLines = 9
)

// home has the verdicts, and then a little of each table. The kernels get the rest of the screen, or else the GPUs.
func (v *view) home(r *report.Report, s terminal.Screen) []line {
	const fewestRows = 2

	rows := max(fewestRows, s.Rows/4+1)
	lines := firstLines(r, s.Width, rows)
	for rows > fewestRows && len(lines) > s.Rows-leastKernelLines {
		rows--
		lines = firstLines(r, s.Width, rows)
	}

	last := r.Kernels()
	devices := r.Devices()
	switch spare := s.Rows - len(lines) - usualKernelLines; {
	case len(last.Rows) == 0 && len(devices.Rows) > 0:
		last = devices
	case spare >= min(fewestRows, len(devices.Rows)):
		lines = append(lines, compact(devices, s.Width, min(spare, rows))...)
	}

	s.Rows -= len(lines)
	return append(lines, v.list.compactTable(last, s)...)
}

// firstLines gives about so many rows to the verdicts and to each table.
func firstLines(r *report.Report, width, rows int) []line {
	return slices.Concat(
		linesOf(trouble, terminal.Shorten(terminal.Wrap(r.Verdicts(), width), rows+1, width)...),
		compact(r.Errors(), width, max(2, rows/3)),
		workloadLines(r, width, rows),
		compact(troubledRanks(r), width, max(2, rows-2)),
	)
}

// workloadLines has the answer of a workload that is alone, and otherwise the table of all.
func workloadLines(r *report.Report, width, rows int) []line {
	table := r.Workloads()
	sentences := r.Answer(answer.MostLines)
	if len(table.Rows) > 1 || len(sentences) == 0 {
		return compact(table, width, rows)
	}
	return linesOf(body, terminal.Shorten(terminal.Wrap(sentences, width), rows, width)...)
}

// troubledRanks leaves out those with nothing the matter, if there are several workloads and some ranks have.
func troubledRanks(r *report.Report) *report.Table {
	table := r.Ranks()
	isFine := func(row report.Row) bool { return row.Name() == report.Nothing }
	troubled := slices.DeleteFunc(slices.Clone(table.Rows), isFine)
	if len(troubled) > 0 && len(r.WorkloadNames()) > 1 {
		table.Rows = troubled
	}
	return table
}
