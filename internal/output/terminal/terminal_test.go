package terminal

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mattn/go-runewidth"
	dto "github.com/prometheus/client_model/go"

	"github.com/gpuexporter/gpu-exporter/internal/output/phrase"
	"github.com/gpuexporter/gpu-exporter/internal/output/report"
	"github.com/gpuexporter/gpu-exporter/internal/output/totals"
	"github.com/gpuexporter/gpu-exporter/internal/prom/scrape"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func families(t *testing.T, lines ...string) []*dto.MetricFamily {
	return testkit.Must(scrape.ReadText(strings.NewReader(strings.Join(lines, "\n") + "\n")))(t)
}

func parse(t *testing.T, lines ...string) totals.Totals {
	return totals.New(families(t, lines...))
}

// kernel returns the lines of one kernel's counters.
func kernel(name string, launches int, seconds float64) string {
	return fmt.Sprintf("gpu_kernel_launches_total{kernel=\"%s\"} %d\n", name, launches) +
		fmt.Sprintf(`gpu_kernel_seconds_total{kernel="%s"} %g`, name, seconds)
}

// rank has one kernel that computes, and one that waits for the other ranks until 10 s are up.
func rank(t *testing.T, id int, compute float64) totals.Totals {
	const busy = `gpu_workload_busy_seconds_total{kind="%s",rank="%d"} %g`

	waiting := 10 - compute
	return parse(t,
		kernel("gemm", 100, compute),
		kernel("nccl", 10, waiting),
		fmt.Sprintf(busy, "compute", id, compute),
		fmt.Sprintf(busy, "communication", id, waiting),
		fmt.Sprintf(`gpu_workload_active_seconds_total{rank="%d"} 10`, id),
	)
}

// ranks returns a run of ranks 0, 1 and so on.
func ranks(parts ...totals.Totals) report.Run {
	run := report.Run{Parts: map[string]totals.Totals{}}
	for i, part := range parts {
		run.Parts[phrase.RankName(fmt.Sprint(i))] = part
	}
	return run
}

func summaryOf(t totals.Totals, s Screen) string { return Summary(report.RunOf(t), s) }

// reportOf returns that of one exporter, with rates if there is a period.
func reportOf(t totals.Totals, period time.Duration) *report.Report {
	return report.New(report.RunOf(t), report.Options{Period: period})
}

// other returns one of [report.Report.Others].
func other(t totals.Totals, title string) *report.Table {
	tables := reportOf(t, 0).Others()
	return tables[slices.IndexFunc(tables, func(table *report.Table) bool { return table.Title == title })]
}

// words removes a table's alignment.
func words(table string) string {
	return strings.Join(strings.Fields(table), " ")
}

func TestRatesAndRestarts(t *testing.T) {
	before := parse(t, kernel("k", 1000, 10))
	rates := func(growth totals.Totals) string {
		return words(strings.Join(Table(reportOf(growth, 5*time.Second).Kernels(), 0, 0), " "))
	}

	grown := parse(t, kernel("k", 1500, 11)).Since(before)
	testkit.Contains(t, rates(grown), "CALLS/s", "1.00 s 100 2.00 ms k")

	restarted := parse(t, kernel("k", 50, 1)).Since(before)
	testkit.Contains(t, rates(restarted), "1.00 s 10.0 20.0 ms k")
}

func TestEveryWidthFits(t *testing.T) {
	hostileName := "\x1b[2J" + strings.Repeat("核", 100)
	all := parse(t, kernel(hostileName, 1, 1), errorAt(hostileName, 1), `gpu_device_up{gpu="0"} 0`,
		`gpu_exporter_memory_shed_total{use="`+hostileName+`"} 1`)

	for width := 1; width < 130; width++ {
		screen := Screen{Width: width, Rows: 24}
		for line := range strings.Lines(summaryOf(all, screen) + Summary(ranks(all, all), screen)) {
			if runewidth.StringWidth(line) > width || strings.Contains(line, "\x1b") {
				t.Fatalf("%q at a width of %d", line, width)
			}
		}
	}
	testkit.Contains(t, summaryOf(all, Screen{}), "DOWN", `\x1b[2J核`)
}

func TestATableThatDoesNotFit(t *testing.T) {
	table := &report.Table{Heading: []string{"KEPT", "EMPTY", "OPTIONAL", "NAME"}, Optional: []string{"OPTIONAL"}}
	for _, name := range []string{"a", "b", "c"} {
		table.Rows = append(table.Rows, report.Row{Cells: []report.Cell{{Text: "1"}, {}, {Text: "2"}, {Text: name}}})
	}

	testkit.Equal(t, "with just enough room", Table(table, 48, 3), []string{
		"KEPT  OPTIONAL  NAME",
		"   1         2  a",
		"   1         2  b",
		"   1         2  c",
		"",
	})
	testkit.Equal(t, "with less", Table(table, 47, 2), []string{
		"KEPT  NAME",
		"   1  a",
		"      and 2 more",
		"",
	})
}

func TestUnits(t *testing.T) {
	for seconds, want := range map[float64]string{
		0: "0.00 s", 1.5e-6: "1.50 µs", 99.96e-6: "100 µs", 999.6e-6: "1.00 ms", 0.9996: "1.00 s", 1234: "1234 s",
	} {
		testkit.Equal(t, fmt.Sprint(seconds, " s"), phrase.Duration(seconds), want)
	}
	for bytes, want := range map[float64]string{
		0: "0.00 B", 1023: "1023 B", 1024: "1.00 KiB", 80 << 30: "80.0 GiB", 1 << 50: "1024 TiB",
	} {
		testkit.Equal(t, fmt.Sprint(bytes, " bytes"), phrase.Size(bytes), want)
	}
}

func TestRanks(t *testing.T) {
	run := ranks(rank(t, 0, 4), rank(t, 1, 8), rank(t, 2, 5))
	testkit.Contains(t, words(Summary(run, Screen{})),
		"300 4.00 s 5.00 s 8.00 s rank 1 gemm",
		"Straggler: the other ranks wait for rank 1, whose GPU is slow",
		"RANK COMPUTE WAITING STATE 0 4.00 s 6.00 s - 1 8.00 s 2.00 s straggler 2 5.00 s 5.00 s -",
	)
}

func TestComparingRuns(t *testing.T) {
	before := ranks(parse(t, kernel("gemm", 100, 4), kernel("old", 1, 2), kernel("same", 1, 1)))
	after := ranks(parse(t, kernel("gemm", 100, 5), kernel("fused", 1, 3), kernel("same", 1, 1)))

	testkit.Equal(t, "table", words(Compare(before, after, Screen{})), words(`
		BEFORE  AFTER   CHANGE  CALLS  PER CALL  KERNEL
		7.00 s  9.00 s  +28.6%                   all kernels
		none    3.00 s  new     new              fused
		2.00 s  none    gone    gone             old
		4.00 s  5.00 s  +25.0%  +0.0%  +25.0%    gemm
		1.00 s  1.00 s  +0.0%   +0.0%  +0.0%     same

		Before: 0 records read; dropped: none
		After: 0 records read; dropped: none`))
}

func TestADevicesAbsentReadingIsAnEmptyCell(t *testing.T) {
	node := parse(t,
		`gpu_device_up{gpu="9"} 1`,
		`gpu_device_up{gpu="10"} 0`,
		`gpu_device_info{gpu="9",model="NVIDIA H100"} 1`,
		`gpu_device_info{gpu="10",model="NVIDIA L4"} 1`,
		`gpu_device_utilization_ratio{gpu="9"} 0`,
		`gpu_device_power_watts{gpu="9"} 71.6`,
		`gpu_device_temperature_celsius{gpu="9",sensor="gpu"} 31`,
		`gpu_device_temperature_celsius{gpu="9",sensor="memory"} 40`,
	)
	testkit.Equal(t, "table", Table(reportOf(node, 0).Devices(), 0, 0), []string{
		"GPU  BUSY  POWER   TEMP  DEVICE",
		"  9    0%   72 W  31 °C  NVIDIA H100",
		" 10                      DOWN NVIDIA L4",
		"",
	})
}
