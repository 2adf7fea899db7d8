package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/internal/output/answer"
	"github.com/gpuexporter/gpu-exporter/internal/output/flame"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
)

// These keep a page small, whatever the run.
const (
	mostRows      = 1024
	mostParts     = 16 // in a list of ranks
	mostWorkloads = 20 // that get a bar of their wall time
	mostLines     = 3  // of one reason for idle time
)

// view is what page.html is filled with.
type view struct {
	Options
	Title      string
	Runs       []runView
	IsCompared bool
	IsOfNode   bool // it has GPUs and no workload, so the sections on work are left out

	WorkTables  []tableView // above the flame graph
	Flame       flame.Graph
	OtherTables []tableView
}

// runView has a run's sections that are not tables.
type runView struct {
	Label, About  string // the label is "" unless two are compared
	Verdicts      []string
	HasErrors     bool
	HasWork       bool
	WallTimes     []answer.WallTime
	MoreWorkloads int // than WallTimes has
	Losses        []string
	IsWhole       bool
}

func newView(o Options, runs []Run) view {
	v := view{Options: o, IsCompared: len(runs) > 1}
	labels := []string{""}
	if v.IsCompared {
		labels = []string{"Before", "After"}
	}

	var reports []*report.Report
	var stacks []flame.Times
	for i, run := range runs {
		r := report.New(run.Run, report.Options{MostParts: mostParts, MostRanks: mostRows, Live: o.Live})
		reports = append(reports, r)
		stacks = append(stacks, run.Stacks)
		v.Runs = append(v.Runs, newRunView(r, labels[i], run.About))
	}

	last := reports[len(reports)-1]
	v.Title = titleOf(last.WorkloadNames())
	v.Flame = flame.NewGraph(stacks...)
	v.OtherTables = otherTables(reports, labels)
	if v.IsCompared {
		v.WorkTables = tableViews("", report.Compare(reports[0], last))
		return v
	}

	kernels := last.Kernels()
	v.IsOfNode = len(kernels.Rows) == 0 && !v.Runs[0].HasWork && len(last.Devices().Rows) > 0
	if !v.IsOfNode {
		v.WorkTables = slices.Concat(tableViews("", kernels), folded(tableViews("", last.WarmUp(), last.Graphs())))
	}
	return v
}

func newRunView(r *report.Report, label, about string) runView {
	v := runView{
		Label:     label,
		About:     about,
		Verdicts:  r.Verdicts(),
		HasErrors: len(r.Errors().Rows) > 0,
		HasWork:   len(r.WorkloadNames()) > 0,
	}
	v.Losses, v.IsWhole = r.Losses()

	wallTimes := r.WallTimes()
	for _, w := range wallTimes[:min(len(wallTimes), mostWorkloads)] {
		v.WallTimes = append(v.WallTimes, withoutSmallParts(w))
	}
	slices.SortStableFunc(v.WallTimes, func(a, b answer.WallTime) int { return cmp.Compare(b.IdleShare, a.IdleShare) })
	v.MoreWorkloads = len(wallTimes) - len(v.WallTimes)
	return v
}

// withoutSmallParts leaves out the reasons and the lines whose shares would read as 0, and all but the first few lines.
func withoutSmallParts(w answer.WallTime) answer.WallTime {
	const least = 0.0005

	w.Reasons = slices.DeleteFunc(w.Reasons, func(r answer.Reason) bool { return r.Share < least })
	for i, reason := range w.Reasons {
		first := reason.Lines[:min(len(reason.Lines), mostLines)]
		w.Reasons[i].Lines = slices.DeleteFunc(first, func(l answer.Line) bool { return l.Share < least })
	}
	return w
}

// otherTables puts each table of an earlier run beside the same of the later one.
func otherTables(reports []*report.Report, labels []string) []tableView {
	var ofRuns [][]*report.Table
	for _, r := range reports {
		ofRuns = append(ofRuns, append([]*report.Table{r.Ranks(), r.Memory(), r.Devices(), r.Errors()}, r.Others()...))
	}

	var views []tableView
	for table := range ofRuns[0] {
		for run, label := range labels {
			views = append(views, tableViews(label, ofRuns[run][table])...)
		}
	}
	return views
}

func titleOf(workloads []string) string {
	const most = 5

	workloads = slices.DeleteFunc(workloads, func(name string) bool { return name == "" })
	switch {
	case len(workloads) == 0:
		return "GPUs"
	case len(workloads) > most:
		return fmt.Sprintf("%d workloads", len(workloads))
	default:
		return strings.Join(workloads, ", ")
	}
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }
