package terminal

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func errorAt(site string, records int) string {
	return fmt.Sprintf(`gpu_log_records_total{level="error",site="%s"} %d`, site, records)
}

func TestMergedRanksShowAllThatOneShows(t *testing.T) {
	const common = `gpu_region_calls_total{region="step"} 2
gpu_region_host_seconds_total{region="step"} 1
gpu_memcpy_bytes_total{direction="host_to_device"} 1024
gpu_memcpy_seconds_total{direction="host_to_device"} 0.5
gpu_log_records_total{level="warn",site="slow"} 1`

	healthy := parse(t, kernel("k", 10, 1), common)
	sick := parse(t, kernel("k", 10, 3), common, errorAt("diverged", 2), `gpu_log_nonfinite_total{name="loss"} 1`)
	run := ranks(healthy, sick, sick, healthy, sick)
	run.Parts[phrase.NoRank] = parse(t, errorAt("a worker died", 1))

	testkit.Equal(t, "summary", Summary(run, Screen{}), `RECORDS  LEVEL         WHERE  ERROR OR NaN
      6  error  ranks 1-2, 4  diverged
      3    NaN  ranks 1-2, 4  loss
      1  error       no rank  a worker died

 SHARE    TIME    MEAN  CALLS     MIN  MEDIAN     MAX  MAX IN  KERNEL
100.0%  11.0 s  220 ms     50  1.00 s  3.00 s  3.00 s  rank 1  k
MIN, MEDIAN and MAX are of each rank's total time, and P99 is of single calls.

CALLS    HOST  REGION
   10  5.00 s  step

   BYTES    TIME  COPIES
5.00 KiB  2.50 s  host to device

RECORDS  LEVEL  LOG SITE
      5   warn  slow

0 records read; dropped: none
`)
	testkit.Contains(t, words(Compare(ranks(healthy), ranks(sick), Screen{})),
		"After: RECORDS LEVEL ERROR OR NaN 2 error diverged 1 NaN loss BEFORE")
}

func TestASmallScreenKeepsErrorsAndLosses(t *testing.T) {
	lines := []string{`gpu_log_nonfinite_total{name="loss"} 1`, "gpu_exporter_unclean_exits_total 1"}
	for i := range 50 {
		name := fmt.Sprint("n", i)
		lines = append(lines, errorAt(name, 100-i), kernel(name, 1, 1), fmt.Sprintf(`gpu_device_up{gpu="%d"} 1`, i))
	}
	all := parse(t, lines...)

	for rows := 10; rows < 100; rows++ {
		summary := summaryOf(all, Screen{Width: 80, Rows: rows})
		shown := strings.Count(summary, " error  ") + 1
		testkit.Contains(t, words(summary), "ERROR OR NaN 100 error n0 1 NaN loss",
			fmt.Sprintf("and %d more errors and NaNs", 51-shown), "ended abruptly")
		if lines := strings.Count(summary, "\n"); lines > rows {
			t.Fatalf("%d lines on a screen of %d", lines, rows)
		}
	}
}

func TestErrorsOutliveTheirSitesSeries(t *testing.T) {
	scraped := parse(t, "gpu_log_errors_total 5", errorAt("recent", 1))
	testkit.Contains(t, words(summaryOf(scraped, Screen{})), "4 error other 1 error recent")
}

func TestListsOfParts(t *testing.T) {
	parts := []string{"rank 1", "rank 2", "rank 3", "rank 9", "rank 11", "rank 12", "rank x", "node.txt"}
	testkit.Equal(t, "in full", phrase.Parts(parts, len(parts)), "ranks 1-3, 9, 11-12, x, node.txt")
	testkit.Equal(t, "on a screen", phrase.Parts(parts, Screen{Width: 80}.Options().MostParts), "ranks 1-3, 9, 11-12, +2")
}
