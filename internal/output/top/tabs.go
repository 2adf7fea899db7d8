package top

import (
	"slices"

	"github.com/gpuexporter/gpu-exporter/internal/output/answer"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
)

// tab is one of the things that the screen can show.
type tab int

const (
	homeTab tab = iota
	jobsTab
	kernelsTab
	ranksTab
	devicesTab
	moreTab
	tabs // how many there are
)

func (t tab) String() string {
	return [...]string{"Home", "Jobs", "Kernels", "Ranks", "GPUs", "More"}[t]
}

func (v *view) tabLines(r *report.Report, s terminal.Screen) []line {
	switch v.tab {
	case jobsTab:
		return v.list.table(r.Workloads(), "No workload uses a GPU.", s)
	case kernelsTab:
		return v.list.table(r.Kernels(), "", s)
	case ranksTab:
		return v.list.table(r.Ranks(), "No job has several ranks.", s)
	case devicesTab:
		return v.list.table(r.Devices(), "This exporter reads no GPU.", s)
	case moreTab:
		return v.list.text(more(r, s.Width), s.Rows)
	default:
		return v.home(r, s)
	}
}

// home has the verdicts, and then a little of each table. The kernels get the rest of the screen, or else the GPUs.
func (v *view) home(r *report.Report, s terminal.Screen) []line {
	const leastKernelLines = 8

	verdicts := terminal.Shorten(terminal.Wrap(r.Verdicts(), s.Width), max(1, s.Rows/3), s.Width)
	lines := slices.Concat(
		linesOf(trouble, verdicts...),
		compact(r.Errors(), s.Width, max(2, s.Rows/10)),
		workloadLines(r, s),
		compact(r.Ranks(), s.Width, max(2, s.Rows/5)),
	)

	last := r.Kernels()
	devices := r.Devices()
	switch forDevices := s.Rows - len(lines) - leastKernelLines - 1; {
	case len(last.Rows) == 0 && len(devices.Rows) > 0:
		last = devices
	case forDevices >= min(2, len(devices.Rows)):
		lines = append(lines, compact(devices, s.Width, min(forDevices, s.Rows/4+1))...)
	}

	s.Rows -= len(lines)
	return append(lines, v.list.compactTable(last, s)...)
}

// workloadLines has the answer of a workload that is alone, and otherwise the table of all.
func workloadLines(r *report.Report, s terminal.Screen) []line {
	most := max(2, s.Rows/4+1)
	table := r.Workloads()
	sentences := r.Answer(answer.MostLines)
	if len(table.Rows) > 1 || len(sentences) == 0 {
		return compact(table, s.Width, most)
	}
	return linesOf(body, terminal.Shorten(terminal.Wrap(sentences, s.Width), most, s.Width)...)
}

// more has in full all that has no tab of its own.
func more(r *report.Report, width int) []string {
	const everySentence = 100

	losses, _ := r.Losses()
	text := slices.Concat(
		terminal.Paragraph(r.Verdicts(), width),
		terminal.Paragraph(losses, width),
		terminal.Paragraph(r.Answer(everySentence), width),
	)
	for _, table := range append([]*report.Table{r.Errors(), r.Memory(), r.Graphs()}, r.Others()...) {
		text = append(text, terminal.Table(table, width, 0)...)
	}
	return text
}
