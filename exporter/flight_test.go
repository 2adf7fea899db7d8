package exporter_test

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/internal/catalog"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/text"
)

func stallsIn(t totals.Totals) counts {
	return t.By("gpu_workload_stall_seconds", "rank", "kind", "held_up", "suspects")
}

func TestAProcessWhoseLaunchesAreNotFollowedHasNoSeriesOfFlight(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.launch("k", time.Second)
	for _, shown := range []totals.Totals{r.scrape(), r.totals()} {
		for id := catalog.Flight; id <= catalog.RankTimes; id++ {
			for _, column := range catalog.Tables[id].Columns {
				testkit.Equal(t, column.Name, shown.By(column.Name), counts{})
			}
		}
	}
}

func TestWhatIsNotKnownYetIsAbsent(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.workerCalled("").waits(0)

	scraped := r.scrape()
	testkit.Equal(t, "unfinished", scraped.By("gpu_workload_unfinished_seconds", "rank"), counts{"": 0})
	testkit.Equal(t, "stalls", scraped.By("gpu_workload_stalls_total", "rank"), counts{"": 0})
	for _, absent := range []string{"since_launch_seconds", "host_state", "active_seconds_total"} {
		testkit.Equal(t, absent, scraped.By("gpu_workload_"+absent), counts{})
	}
}

func TestAStallFromItsStartToItsEnd(t *testing.T) {
	r := newRig(t, exporter.Options{})
	w := r.worker(0).launches(0).sticks(1, "spin").waits(3)
	testkit.Equal(t, "at once", stallsIn(r.scrape()), counts{"0 compute launches spin": 2})
	testkit.Equal(t, "reported by then", sum(t, r.scrape(), "gpu_workload_stalls_total"), 0)

	w.waits(11).waits(31)
	scraped := r.scrape()
	testkit.Equal(t, "later", stallsIn(scraped), counts{"0 compute launches spin": 30})
	testkit.Equal(t, "reported", sum(t, scraped, "gpu_workload_stalls_total"), 1)
	testkit.Equal(t, "unfinished", sum(t, scraped, "gpu_workload_unfinished_seconds"), 30)
	testkit.Equal(t, "since a launch", sum(t, scraped, "gpu_workload_since_launch_seconds"), 30)
	testkit.Equal(t, "host", scraped.By("gpu_workload_host_state", "state"), counts{"idle": 1})

	longest := func(t totals.Totals) counts { return t.By("gpu_workload_longest_stall_seconds", "kind", "suspects") }
	w.launches(32).sticks(33, ncclKernel).waits(45).launches(46)
	testkit.Equal(t, "when it is over", stallsIn(r.scrape()), counts{})
	testkit.Equal(t, "the longer of two", longest(r.scrape()), counts{"compute spin": 30})

	w.exits(47)
	testkit.Equal(t, "with no process", longest(r.scrape()), counts{})
	testkit.Equal(t, "in the totals", longest(r.totals()), counts{"compute spin": 30})
}

func TestOnlyTotalsKeepTheHangOfAJobThatWasKilled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, exporter.Options{})
		hang := counts{"0 communication ranks " + ncclKernel: 60}
		r.worker(0).sticks(0, ncclKernel).isKilled(60)

		testkit.Equal(t, "totals", stallsIn(r.totals()), hang)
		testkit.Equal(t, "stalls", stallsIn(r.scrape()), counts{})
		testkit.Equal(t, "flight", r.scrape().By("gpu_workload_unfinished_seconds"), counts{})

		time.Sleep(time.Hour)
		testkit.Equal(t, "families", len(testkit.Must(r.Gather())(t)), 0)
		testkit.Equal(t, "totals after the expiry", stallsIn(r.totals()), hang)
	})
}

func TestQuietTimeLiesBetweenLaunchesAndHasNoWorkInFlight(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.worker(0).launches(0).waits(6).launches(7).waits(8).launches(9).waits(60)
	r.worker(1).sticks(0, ncclKernel).waits(6).launches(7)
	r.worker(2).launches(0).launches(50) // nobody looked in between
	testkit.Equal(t, "quiet", r.scrape().By("gpu_workload_quiet_seconds_total", "rank"), counts{"0": 6})
}

func TestAStallThatAFaultEndsIsNoneThatTheRankGotOutOf(t *testing.T) {
	r := newRig(t, exporter.Options{})
	r.worker(0).sticks(0, "spin").waits(20).faultsWhileStuck(21)
	testkit.Equal(t, "series", len(r.totals().By("gpu_workload_longest_stall_seconds", "rank")), 0)
}

func TestSeveralProcessesOfOneRank(t *testing.T) {
	r := newRig(t, exporter.Options{})
	trainer := r.worker(0).launches(0)
	loader := r.worker(0).launches(0)
	trainer.sticks(10, ncclKernel).waits(40)
	loader.launches(35)
	loader.progress.Written = 1 << 30
	loader.waits(40)

	scraped := r.scrape()
	testkit.Equal(t, "the most", sum(t, scraped, "gpu_workload_unfinished_seconds"), 30)
	testkit.Equal(t, "the least", sum(t, scraped, "gpu_workload_since_launch_seconds"), 5)
	testkit.Equal(t, "the busier host", scraped.By("gpu_workload_host_state", "state"), counts{"writing": 1})
	testkit.Equal(t, "active, once", sum(t, scraped, "gpu_workload_active_seconds_total"), 35)

	trainer.isKilled(50)
	loader.exits(51)
	testkit.Equal(t, "the one that hung", stallsIn(r.totals()), counts{"0 communication ranks " + ncclKernel: 40})
}

func TestARestartPutsAHangBehindIt(t *testing.T) {
	first := func(r *rig) { r.worker(0).launches(0).sticks(10, ncclKernel).isKilled(60) }
	restart := func(r *rig) { r.worker(0).launches(100).launches(120).exits(123) }

	for name, runs := range map[string][]func(*rig){"in order": {first, restart}, "the later first": {restart, first}} {
		r := newRig(t, exporter.Options{})
		for _, run := range runs {
			run(r)
		}

		all := r.totals()
		testkit.Equal(t, name+": stalls", stallsIn(all), counts{})
		testkit.Equal(t, name+": reported", sum(t, all, "gpu_workload_stalls_total"), 1)
		testkit.Equal(t, name+": since a launch", sum(t, all, "gpu_workload_since_launch_seconds"), 3)
		testkit.Equal(t, name+": active, without the pause", sum(t, all, "gpu_workload_active_seconds_total"), 30)
	}
}

func TestHostileRanksAndSuspects(t *testing.T) {
	r := newRig(t, exporter.Options{})
	hostile := "\x1b[2J\"\n\x00\xff" + strings.Repeat("é", 500)
	r.workerCalled(hostile).sticks(0, hostile).waits(20).launches(21).faults(22, hostile)
	r.workerCalled(hostile).sticks(0, hostile).waits(20)
	testkit.Equal(t, "stalls", len(stallsIn(r.scrape())), 1)

	for _, family := range testkit.Must(r.Gather())(t) {
		for _, series := range family.GetMetric() {
			for _, pair := range series.GetLabel() {
				value := pair.GetValue()
				if value != text.Printable(value) || utf8.RuneCountInString(value) > text.MaxLabel {
					t.Errorf("%s has %s=%q", family.GetName(), pair.GetName(), value)
				}
			}
		}
	}
}
