package terminal

import (
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func lossesOf(run report.Run) []string { return losses(report.New(run, report.Options{}), Screen{}) }

func TestDroppedRecordsAreInTheFirstLine(t *testing.T) {
	lossy := parse(t,
		`gpu_exporter_records_total{kind="kernel"} 90`,
		`gpu_exporter_records_total{kind="log"} 10`,
		`gpu_exporter_records_dropped_total{reason="damaged"} 1`,
		`gpu_exporter_records_dropped_total{reason="ring_full"} 5`,
		`gpu_exporter_records_dropped_total{reason="tracer"} 0`,
		`gpu_exporter_untimed_processes_total{reason="yielded"} 2`,
		`gpu_exporter_unclean_exits_total 3`,
	)
	testkit.Equal(t, "lines", lossesOf(ranks(lossy)), []string{
		"100 records read; dropped: 5 ring_full, 1 damaged",
		"Processes that ended abruptly, and may lack their last times: 3",
		"Processes whose timers were yielded: 2",
	})
	testkit.Contains(t, Summary(ranks(parse(t), lossy), Screen{}), "5 ring_full (rank 1), 1 damaged (rank 1)")
}

func TestEveryViewTellsEveryLoss(t *testing.T) {
	for series, want := range map[string]string{
		`files_dropped_total{reason="budget"}`:                    "refused or lost for want of room (GPULOG_BUDGET): 7",
		`files_dropped_total{reason="unreadable"}`:                "could not be read: 7",
		`files_dropped_total{reason="removed"}`:                   "removed before they were read: 7",
		`files_dropped_total{reason="new"}`:                       "were lost (new): 7",
		`unfinished_processes_total`:                              "still ran at the end: 7",
		`unclean_exits_total`:                                     "may lack their last times: 7",
		`untimed_processes_total{reason="unavailable"}`:           "timers were unavailable: 7",
		`untimed_launches_total`:                                  "without a time: 7",
		`recording_skipped_total{reason="cap"}`:                   "reached its cap: 7",
		`recording_skipped_total{reason="stalled"}`:               "stalled: 7",
		`recording_skipped_total{reason="failed"}`:                "failed: 7",
		`summed_records_total`:                                    "capped or stalled recording: 7",
		`memory_shed_total{use="attributes"}`:                     "memory (attributes): 7",
		`export_skipped_total{signal="spans",reason="failed"}`:    "Spans that were not delivered (failed): 7",
		`export_skipped_total{signal="logs",reason="queue_full"}`: "Log lines that were not delivered (queue_full): 7",
	} {
		whole := parse(t, kernel("k", 1, 1), "gpu_exporter_"+series+" 0")
		lossy := parse(t, kernel("k", 1, 1), "gpu_exporter_"+series+" 7")
		narrow := Screen{Width: 40, Rows: 10}
		testkit.Contains(t, summaryOf(whole, narrow), "dropped: none")

		_, afterOnly, _ := strings.Cut(Compare(ranks(whole), ranks(lossy), narrow), "After:")
		for _, view := range []string{
			summaryOf(lossy, narrow),
			summaryOf(lossy.Since(lossy), narrow),
			Summary(ranks(whole, lossy), narrow),
			afterOnly,
		} {
			testkit.Contains(t, words(view), "incomplete:", want)
			testkit.Equal(t, series+" with none dropped", strings.Contains(view, "none"), false)
		}
	}
}

func TestWhatIsLeftOutOnPurposeIsNoLoss(t *testing.T) {
	budgeted := parse(t,
		`gpu_exporter_export_skipped_total{signal="logs",reason="budget"} 9`,
		`gpu_exporter_export_skipped_total{signal="spans",reason="not_sampled"} 2`,
	)
	testkit.Equal(t, "lines", lossesOf(ranks(budgeted)), []string{
		"0 records read; dropped: none",
		"Log lines left out on purpose (budget): 9",
		"Spans left out on purpose (not_sampled): 2",
	})
}

func TestAFewUntimedLaunchesAreUsualUnderLightTimers(t *testing.T) {
	for _, c := range []struct{ kind, untimed, want string }{
		{kind: "sample", untimed: "2", want: "2000 launches counted, 90 records read; dropped: none"},
		{kind: "sample", untimed: "200", want: "2000 launches counted, 90 records read; incomplete:"},
		{kind: "kernel", untimed: "2", want: "90 records read; incomplete:"},
	} {
		job := parse(t,
			`gpu_coverage_launches_total{kind="kernel"} 1500`,
			`gpu_coverage_launches_total{kind="graph"} 500`,
			`gpu_exporter_records_total{kind="`+c.kind+`"} 90`,
			`gpu_exporter_untimed_launches_total `+c.untimed,
		)
		testkit.Equal(t, "lines", lossesOf(ranks(job)), []string{
			c.want, "Launches that were counted without a time: " + c.untimed,
		})
	}
}

func TestAnExporterWithoutItsFolder(t *testing.T) {
	up := parse(t, "gpu_exporter_folder_up 1")
	down := parse(t, "gpu_exporter_folder_up 0")
	testkit.Equal(t, "lines", lossesOf(ranks(up, down)), []string{
		"0 records read; incomplete:",
		"The folder of logs could not be used (rank 1)",
	})
}
