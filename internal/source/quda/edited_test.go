package quda_test

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
)

func TestAProfileWhoseFooterWasSortedToTheTop(t *testing.T) {
	var paths []string
	for _, name := range []string{"profile_0.tsv", "profile_async_0.tsv"} {
		const headingLines = 3
		lines := slices.Collect(strings.Lines(fixture(t, name)))
		slices.Reverse(lines[headingLines:])
		paths = append(paths, testkit.File(t, name, strings.Join(lines, "")))
	}
	m := metricsOf(t, paths...)

	want := map[string]float64{"lib::Dslash<float>": 3, "cudaMemset": 1.5, "other": 0.5}
	testkit.Equal(t, "seconds", m.By("gpu_quda_modeled_seconds_total", "kernel"), want)
	testkit.Equal(t, "async seconds", m.By("gpu_quda_async_modeled_seconds_total")[""], 4)
}

func TestWholeNumbersAsProgramsRewriteThem(t *testing.T) {
	for _, calls := range []string{"3000.0", "3000.000", "3.00E+03"} {
		m := metricsOf(t, testkit.File(t, "profile_0.tsv", strings.Replace(fixture(t, "profile_0.tsv"), "3000", calls, 1)))
		testkit.Equal(t, calls, m.By("gpu_quda_calls_total", "kernel")["lib::Dslash<float>"], 3000)
	}
}

func TestEditsThatCannotBeReadNameTheirCause(t *testing.T) {
	for _, c := range []struct{ name, old, new, fault string }{
		{"profile_0.tsv", "3000", "3.000", `line 4: "calls" is "3.000": save numbers with a decimal point, and no`},
		{"profile_0.tsv", "3000", "3,000", `line 4: "calls" is "3,000": save numbers`},
		{"profile_0.tsv", "3000", "2.5", `line 4: "calls" is "2.5", which is not a whole number`},
		{"profile_0.tsv", "\t", "  ", "line 3: the columns are separated by spaces"},
		{"trace_0.tsv", "8000", "8.000", `line 6: "device-mem" is "8.000": save numbers`},
		{"trace_0.tsv", "host-mem", "host-mem [MB]", `line 3: the column "host-mem [mb]" has a unit`},
		{"tunecache.tsv", "\ttime\t", "\ttime (ms)\t", `line 3: the column "time (ms)" has a unit`},
	} {
		content := strings.ReplaceAll(fixture(t, c.name), c.old, c.new)
		testkit.Equal(t, c.fault+": recognized", quda.Recognize([]byte(content)), true)
		_, err := keysOf(&quda.Reader{}, c.name, content)
		testkit.Contains(t, fmt.Sprint(err), c.fault)
	}
}

func TestJoinedFilesEndWithTheFirst(t *testing.T) {
	keys, err := keysOf(&quda.Reader{}, "all.tsv", fixture(t, "profile_async_0.tsv")+fixture(t, "profile_0.tsv"))
	testkit.Contains(t, fmt.Sprint(err), "line 7: another file starts here")
	testkit.Equal(t, "keys", keys, []string{"8x8x8x8|N3lib6DslashIfEE|policy"})
}

func TestATraceWithoutItsMemoryOrItsDate(t *testing.T) {
	trace := fixture(t, "trace_0.tsv")
	_, withoutDate, _ := strings.Cut(trace, "\n")
	withoutMemory := regexp.MustCompile(`\t *\w+-mem|\t +(4000|8000|300|20|1)\b`).ReplaceAllString(trace, "")

	for _, content := range []string{withoutDate, withoutMemory} {
		var got testkit.Records
		testkit.Check(t, new(quda.Reader).Read("trace_0.tsv", strings.NewReader(content), &got))
		var durations []int64
		for _, w := range got.Work {
			testkit.Equal(t, "its kind", w.Kind, gpulog.ModeledTrace)
			testkit.Equal(t, "it has a time", w.Start > 0, true)
			durations = append(durations, w.Duration())
		}
		testkit.Equal(t, "durations", durations, []int64{1e6, 0, 2e6})
		testkit.Equal(t, "it is undated", got.Process.IsUndated(), content == withoutDate)
	}
}

func TestFollowingALinkToATuneCache(t *testing.T) {
	dir := t.TempDir()
	shared := testkit.File(t, "shared.tsv", fixture(t, "tunecache.tsv"))
	testkit.Check(t, os.Symlink(shared, filepath.Join(dir, "tunecache.tsv")))

	metrics := exporter.New(exporter.Options{})
	follower := &quda.Follower{Dir: dir, Sink: metrics, Log: slog.New(slog.DiscardHandler)}
	follower.Poll()
	follower.Poll()
	testkit.Equal(t, "tuned seconds", gather(t, metrics).By("gpu_quda_tuned_seconds")[""], 0.001)
}
