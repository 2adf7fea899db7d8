package pipeline

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/terminal"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

const format1Summary = "testdata/summary-format-1.txt"

// launchesOf returns the only batch of a process that launched a kernel n times, from a time on.
func launchesOf(session, rank string, from int64, n int, each time.Duration) *gpulog.Batch {
	p := gpulog.NewProcess(gpulog.Facts{"session": session, "pid": "1", "RANK": rank})
	b := &gpulog.Batch{Process: p, Status: gpulog.Status{Exit: gpulog.Clean}}
	for range n {
		b.Work = append(b.Work, gpulog.Work{Name: p.Intern("gemm"), Count: 1, Start: from, End: from + int64(each)})
		from += int64(each)
	}
	return b
}

func withError(b *gpulog.Batch, message string) *gpulog.Batch {
	site := &gpulog.Site{ID: 1, File: "k.cu", Format: message, Level: gpulog.Error}
	b.Process.Sites[site.ID] = site
	b.Logs = append(b.Logs, gpulog.Log{Site: site, Origin: gpulog.Origin{Mask: 1}})
	return b
}

func summaryOf(t *testing.T, batches ...*gpulog.Batch) string {
	m := newMetrics(exporter.Options{})
	var from origin
	sink := gpulog.Sinks{&from, analyse(exporter.Options{}, m.sinks()...)}
	for _, b := range batches {
		sink.Consume(b)
	}
	var out strings.Builder
	testkit.Check(t, from.writeSummary(&out, jobFamilies(m.totals())))
	return out.String()
}

func recordingOf(t *testing.T, batches ...*gpulog.Batch) string {
	var out bytes.Buffer
	recorder := gpulog.NewRecorder(&out, 0)
	for _, b := range batches {
		recorder.Consume(b)
	}
	testkit.Check(t, recorder.Close())
	return out.String()
}

// merge saves some files as a, b and so on, and returns their summary without its alignment.
func merge(t *testing.T, contents ...string) (string, error) {
	var paths []string
	for i, content := range contents {
		paths = append(paths, testkit.File(t, string(rune('a'+i)), content))
	}
	run, err := ReadRun(paths, exporter.Options{})
	table := terminal.Summary(run, terminal.Screen{})
	for _, path := range paths {
		table = strings.ReplaceAll(table, path, filepath.Base(path))
	}
	return strings.Join(strings.Fields(table), " "), err
}

func mustMerge(t *testing.T, contents ...string) string {
	t.Helper()
	return testkit.Must(merge(t, contents...))(t)
}

func TestASummaryReadsBackAsItWasWritten(t *testing.T) {
	summary := summaryOf(t,
		withError(launchesOf("s", "0", 1, 90, time.Millisecond), `"bad" \ value`),
		launchesOf("t", "1", 1, 10, time.Second))

	var written []string
	for line := range strings.Lines(summary) {
		if row, inTable := strings.CutPrefix(line, tablePrefix); inTable {
			written = append(written, strings.Fields(row)...)
		}
	}
	testkit.Contains(t, strings.Join(written, " "), "P99", "RANK COMPUTE")

	for form, content := range map[string]string{
		"clean":              summary,
		"no final newline":   strings.TrimSuffix(summary, "\n"),
		"trailing spaces":    strings.ReplaceAll(summary, "\n", " \t\n"),
		"CRLF and a BOM":     "\ufeff" + strings.ReplaceAll(summary, "\n", "\r\n"),
		"empty lines":        strings.ReplaceAll(summary, "\n", "\n\n"),
		"a comment of one's": summary + "# with the new driver",
	} {
		testkit.Equal(t, form, mustMerge(t, content), strings.Join(written, " "))
	}
}

func TestASummaryThatIsCutAnywhereIsAnError(t *testing.T) {
	summary := summaryOf(t, launchesOf("s", "0", 1, 123, time.Millisecond))
	for size := range len(summary) - 1 {
		read, _, err := readSummary(strings.NewReader(summary[:size]))
		if err == nil || !strings.Contains(err.Error(), "cut") {
			t.Fatalf("cut to %d bytes: %v", size, err)
		}
		if launches, found := read.Sum("gpu_kernel_launches_total"); found && launches != 123 {
			t.Fatalf("cut to %d bytes, it has %g launches", size, launches)
		}
	}

	table, _ := merge(t, summary[:strings.Index(summary, lastLinePrefix)])
	testkit.Contains(t, table, "123 records read; incomplete: File that is cut or damaged: a")
}

func TestADamagedSummaryIsAnError(t *testing.T) {
	summary := summaryOf(t, launchesOf("s", "0", 1, 1, time.Millisecond))
	series := regexp.MustCompile(`(?m)^gpu_kernel_seconds_total.*\n`)
	for content, want := range map[string]string{
		series.ReplaceAllString(summary, ""):                    "cut or damaged",
		series.ReplaceAllString(summary, "$0$0"):                "cut or damaged",
		strings.Replace(summary, durationsPrefix+"{", "? {", 1): "line",
		summary + summary:            "another summary starts here",
		summary + "\ufeff" + summary: "another summary starts here",
	} {
		_, err := merge(t, content)
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

func TestASummarysHistogramsAreBounded(t *testing.T) {
	line := durationsPrefix + `{"deltas":[` + strings.Repeat("1,", 20000) + "1]}\n"
	_, _, err := readSummary(strings.NewReader(firstLine + "\n" + strings.Repeat(line, 60)))
	testkit.Contains(t, fmt.Sprint(err), "line 51: the histograms are over the limit")
}

func TestASummaryOfFormat1(t *testing.T) {
	summary := testkit.ReadFile(t, format1Summary)
	testkit.Contains(t, mustMerge(t, strings.TrimSuffix(summary, "\n")),
		"1 error a.cu: diverged 1 NaN loss", "100 10.0 µs k1", "203 records read; dropped: none")

	_, err := merge(t, summary[:strings.Index(summary, "# HELP gpu_kernel_seconds_total")])
	testkit.Contains(t, fmt.Sprint(err), "cut")

	// Rank 1 has no histograms, so there is no percentile for the two.
	newer := launchesOf("s", "0", 1, 1, time.Second)
	newer.Process.Facts["GPULOG_WORKLOAD"] = "producer"
	newer.Work[0].Name = newer.Process.Intern("k0")
	testkit.Contains(t, mustMerge(t, summary, summaryOf(t, newer)), "TIME MEAN CALLS", "9.91 ms 101 1.00 ms")
}

func TestPercentilesOfMergedRanks(t *testing.T) {
	fast := summaryOf(t, launchesOf("s", "0", 1, 995, time.Millisecond))
	slow := recordingOf(t, launchesOf("t", "1", 1, 5, time.Second))
	testkit.Contains(t, mustMerge(t, fast, slow), "MEAN P99 CALLS", "6.00 ms 1.06 ms 1000")
}

func TestNoRecordCountsTwiceOrIsReplaced(t *testing.T) {
	hundred := launchesOf("s", "0", 1, 100, time.Millisecond)
	summary := summaryOf(t, hundred)
	recording := recordingOf(t, hundred)
	withoutSource := regexp.MustCompile(sourcePrefix+".*").ReplaceAllString(summary, "")
	alike := launchesOf("another run", "0", 1, 100, time.Millisecond)
	afterRestart := launchesOf("s", "0", 1e9, 100, time.Millisecond)
	format1 := testkit.ReadFile(t, format1Summary)

	const (
		onlyA = "100 records read; dropped: none Not counted again: b has the records of a"
		onlyB = "100 records read; dropped: none Not counted again: a has the records of b"
		both  = "200 records read; dropped: none Added up: rank 0 is in a and b"
	)
	for name, c := range map[string]struct{ a, b, want string }{
		"a summary and its copy":      {summary, summary, onlyA},
		"a recording and its copy":    {recording, recording, onlyA},
		"a recording and its summary": {recording, summary, onlyB},
		"a summary with no source":    {withoutSource, recording, onlyA},
		"format 1 and its copy":       {format1, format1, "203 records read; dropped: none Not counted again"},
		"two runs' summaries":         {summary, summaryOf(t, alike), both},
		"two runs' recordings":        {recording, recordingOf(t, alike), both},
		"another run's recording":     {summary, recordingOf(t, alike), both},
		"one process, two exporters":  {recording, summaryOf(t, afterRestart), both},
	} {
		t.Run(name, func(t *testing.T) {
			table, _ := merge(t, c.a, c.b)
			testkit.Contains(t, table, c.want)
		})
	}
}

func TestACutRecordingBesideItsSummary(t *testing.T) {
	batches := []*gpulog.Batch{launchesOf("s", "0", 1, 1000, time.Second), launchesOf("t", "0", 1, 100, time.Second)}
	recording := recordingOf(t, batches...)
	table, _ := merge(t, recording[:len(recording)-1000], summaryOf(t, batches...))
	testkit.Contains(t, table, "1100 records read", "cut or damaged: a", "Not counted again: a has the records of b")
}

func TestOneFileGivenTwice(t *testing.T) {
	profile := testkit.Path("internal", "source", "quda", "testdata", "profile_0.tsv")
	once := testkit.Must(ReadRun([]string{profile}, exporter.Options{}))(t)
	twice := testkit.Must(ReadRun([]string{profile, profile}, exporter.Options{}))(t)
	whole := terminal.Screen{}
	testkit.Contains(t, terminal.Summary(twice, whole), terminal.Summary(once, whole)+"Not counted again")
}

func TestARecordingKeepsWhatIsNoRanks(t *testing.T) {
	monitor := &gpulog.Batch{
		Process:   gpulog.NewProcess(gpulog.MonitorFacts()),
		Status:    gpulog.Status{Exit: gpulog.Clean},
		LostFiles: []gpulog.LostFiles{{Count: 3, Reason: gpulog.OverBudget}},
	}
	batches := []*gpulog.Batch{
		withError(launchesOf("launcher", "", 0, 0, 0), "a worker died"),
		launchesOf("s", "0", 1, 1, time.Second),
		launchesOf("t", "1", 1, 1, 3*time.Second),
		monitor,
	}
	// The recording is the one to count, since it keeps the ranks apart.
	testkit.Contains(t, mustMerge(t, summaryOf(t, batches...), recordingOf(t, batches...)),
		"1 error no rank k.cu: a worker died", "2 1.00 s 2.00 s 3.00 s rank 1 gemm",
		"3 records read; incomplete:", "(GPULOG_BUDGET): 3")
}

func TestARefusedProcessCountsOnceInARecordingAndItsSummary(t *testing.T) {
	monitor := &gpulog.Batch{
		Process:   gpulog.NewProcess(gpulog.MonitorFacts()),
		Status:    gpulog.Status{Exit: gpulog.Clean},
		LostFiles: []gpulog.LostFiles{{Time: 1, Count: 3, Reason: gpulog.OverBudget}},
	}
	testkit.Contains(t, mustMerge(t, summaryOf(t, monitor), recordingOf(t, monitor)), "(GPULOG_BUDGET): 3 Not counted")
}

func TestARankThatOnlyLogsIsNamed(t *testing.T) {
	sick := summaryOf(t, withError(launchesOf("t", "7", 0, 0, 0), "no device"))
	healthy := summaryOf(t, launchesOf("s", "0", 1, 1, time.Second))
	testkit.Contains(t, mustMerge(t, healthy, sick), "1 error rank 7 k.cu: no device")
}
