package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/analysis/crash"
	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
)

// loss is a counter of something that a summary, a recording or a destination lacks.
type loss struct {
	family   string
	label    string            // gets a line for each of its values; may be ""
	line     string            // with a label, %s stands for its value
	lineWith map[string]string // plainer lines for the values that are known
	kind     string            // of its lines; "" for lost
}

// usualUntimedShare is the most of all launches that light timers leave with no time in a healthy job. Those are of
// kernels that ran only once or twice, and whose samples were spoiled.
const usualUntimedShare = 0.01

// losses are in the order of their lines: whole processes first, and mere detail last. docs/summaries.md explains each.
var losses = []loss{
	{
		family: "gpu_exporter_files_dropped_total",
		label:  "reason",
		line:   "Logs of processes that were lost (%s)",
		lineWith: map[string]string{
			"budget":     "Logs of processes that were refused or lost for want of room (GPULOG_BUDGET)",
			"unreadable": "Logs of processes that could not be read",
			"removed":    "Logs of processes that were removed before they were read",
		},
	},
	{family: "gpu_exporter_unfinished_processes_total", line: "Processes that still ran at the end"},
	{family: "gpu_exporter_unclean_exits_total", line: "Processes that ended abruptly, and may lack their last times"},
	{family: "gpu_exporter_untimed_processes_total", label: "reason", line: "Processes whose timers were %s"},
	{family: "gpu_exporter_untimed_launches_total", line: "Launches that were counted without a time", kind: untimed},
	{
		family: "gpu_exporter_recording_skipped_total",
		label:  "reason",
		line:   "Records that the recording lacks (%s)",
		lineWith: map[string]string{
			"cap":     "Records that the recording has only as sums, since it reached its cap",
			"stalled": "Records that the recording has only as sums, since its destination stalled",
			"failed":  "Records that the recording lacks, since writing it failed",
		},
	},
	{family: "gpu_exporter_summed_records_total", line: "Records read only as sums, from a capped or stalled recording"},
	{family: "gpu_exporter_memory_shed_total", label: "use", line: "Detail that was shed for want of memory (%s)"},
}

// The kinds of line below the first.
const (
	lost      = "lost"
	onPurpose = "on purpose"
	untimed   = "untimed" // lost, unless there are no more than light timers usually leave
)

// Losses returns the sentences that say what the report lacks, and whether that is nothing but what was left out on
// purpose. The first one counts the records.
func (r *Report) Losses() (sentences []string, isWhole bool) {
	t := r.sum.Cumulative()
	launches := t.Coverage(gpulog.Kernel, gpulog.Copy, gpulog.Graph).Launches
	isLight := t.By("gpu_exporter_records_total", "kind")["sample"] > 0

	missing := slices.Concat(r.run.Missing, r.unusedFolders())
	var leftOut []string
	for _, c := range r.run.count(lossCounts) {
		line := c.name + ": " + whole(c.n) + r.where(c.parts)
		isUsual := isLight && c.kind == untimed && c.n <= usualUntimedShare*launches
		if c.kind == onPurpose || isUsual {
			leftOut = append(leftOut, line)
		} else {
			missing = append(missing, line)
		}
	}

	read, _ := t.Sum("gpu_exporter_records_total")
	first := counted(read, "record", "records") + " read; "
	if isLight { // most launches have no record
		first = counted(launches, "launch", "launches") + " counted, " + first
	}
	dropped := r.droppedRecords()
	switch {
	case dropped != "":
		first += "dropped: " + dropped
	case len(missing) > 0:
		first += "incomplete:"
	default:
		first += "dropped: none"
	}
	return slices.Concat([]string{first}, missing, r.run.Notes, leftOut), dropped == "" && len(missing) == 0
}

// unusedFolders returns a line if any part's exporter was without its folder of logs.
func (r *Report) unusedFolders() []string {
	parts := slices.DeleteFunc(r.run.names(), func(name string) bool {
		up, drains := r.run.Parts[name].Sum("gpu_exporter_folder_up")
		return !drains || up > 0
	})

	const line = "The folder of logs could not be used"
	switch {
	case len(parts) == 0:
		return nil
	case len(r.run.Parts) == 1:
		return []string{line}
	default:
		return []string{line + r.where(parts)}
	}
}

// droppedRecords returns text such as "5 ring_full, 1 damaged", or "".
func (r *Report) droppedRecords() string {
	byReason := func(t totals.Totals) []count {
		return countsBy(t, loss{family: "gpu_exporter_records_dropped_total", label: "reason", line: "%s"})
	}

	var items []string
	for _, c := range r.run.count(byReason) {
		items = append(items, whole(c.n)+" "+c.name+r.where(c.parts))
	}
	return strings.Join(items, ", ")
}

// where returns text such as " (rank 3)", or "" if that is not known. A recording has the exporter's own counts, such
// as that of lost logs, under no rank.
func (r *Report) where(parts []string) string {
	if len(parts) == 0 || slices.Equal(parts, []string{phrase.NoRank}) {
		return ""
	}
	return " (" + r.listParts(parts) + ")"
}

// lossCounts returns all that is missing but dropped records.
func lossCounts(t totals.Totals) []count {
	counts := faults(t)
	for _, l := range losses {
		counts = append(counts, countsBy(t, l)...)
	}
	return append(counts, unsent(t)...)
}

// faults counts the crashes but for kills, which are among the processes that ended abruptly.
func faults(t totals.Totals) []count {
	var n float64
	for cause, crashes := range t.By("gpu_workload_crashes_total", "cause") {
		if cause != string(crash.Killed) {
			n += crashes
		}
	}
	if n <= 0 {
		return nil
	}
	return []count{{subject: subject{kind: lost, name: "Crashes, which cut a process's work short"}, n: n}}
}

// countsBy returns a loss's counts that are above 0, each named by its line.
func countsBy(t totals.Totals, l loss) []count {
	var counts []count
	kind := cmp.Or(l.kind, lost)
	byValue := t.By(l.family, l.label)
	for _, value := range largestFirst(byValue) {
		line := cmp.Or(l.lineWith[value], strings.Replace(l.line, "%s", value, 1))
		counts = append(counts, count{subject: subject{kind: kind, name: line}, n: byValue[value]})
	}
	return counts
}

// unsent returns the spans and log lines that did not reach their destination.
func unsent(t totals.Totals) []count {
	signals := map[string]string{"spans": "Spans", "logs": "Log lines"}
	reasonsOnPurpose := []string{"budget", "not_sampled", "trace_full"}

	var counts []count
	skipped := t.By("gpu_exporter_export_skipped_total", "signal", "reason")
	for _, key := range largestFirst(skipped) {
		signal, reason, _ := strings.Cut(key, " ")
		things := cmp.Or(signals[signal], signal)

		what := subject{kind: lost, name: fmt.Sprintf("%s that were not delivered (%s)", things, reason)}
		if slices.Contains(reasonsOnPurpose, reason) {
			what = subject{kind: onPurpose, name: fmt.Sprintf("%s left out on purpose (%s)", things, reason)}
		}
		counts = append(counts, count{subject: what, n: skipped[key]})
	}
	return counts
}
