package top

import (
	"slices"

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
