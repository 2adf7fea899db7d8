package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/gpuexporter/gpu-exporter/exporter"
	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/output/dump"
	"github.com/gpuexporter/gpu-exporter/internal/output/view"
	"github.com/gpuexporter/gpu-exporter/internal/source/quda"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/otelbridge"
	"github.com/gpuexporter/gpu-exporter/tracegen"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC // QUDA's dates have no zone
	m.Run()
}

func content(t testing.TB, name string) string {
	return string(testkit.Must(os.ReadFile("testdata/" + name))(t))
}

func asText(path string) (string, error) {
	var out bytes.Buffer
	sink := dump.Text(&out)
	err := (&Reader{Dates: true}).Read(path, sink)
	_ = sink.Close()
	return out.String(), err
}

func totals(t *testing.T, paths ...string) view.Totals {
	metrics, r := exporter.New(exporter.Options{MaxKernels: -1}), &Reader{}
	for _, path := range paths {
		testkit.Check(t, r.Read(path, metrics))
	}
	return view.NewTotals(testkit.Must(metrics.Gather())(t))
}

var names = []string{"profile_0.tsv", "profile_async_0.tsv", "tunecache.tsv", "trace_0.tsv", "trace.json"}

func TestFormatsAsPeopleSaveThem(t *testing.T) {
	var all string
	for _, name := range names {
		clean, want := content(t, name), testkit.Must(asText("testdata/"+name))(t)
		all += want
		packed := testkit.Must(Create(filepath.Join(t.TempDir(), name+".gz")))(t)
		testkit.Must(io.WriteString(packed, clean))(t)
		testkit.Check(t, packed.Close())
		for _, path := range []string{
			packed.Path, testkit.File(t, name, "\ufeff"+strings.ReplaceAll(clean, "\n", "\r\n\r\n")), testkit.File(t, name, strings.ReplaceAll(clean, "\n", "\r")),
			testkit.File(t, name, testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean))(t)),
		} {
			testkit.Equal(t, path, testkit.Must(asText(path))(t), want)
		}
	}
	testkit.Golden(t, "testdata/dump.txt", all)
}

func TestQUDAColumnsInAnyOrderAndQuoted(t *testing.T) {
	path := testkit.File(t, "tunecache.tsv", "comment\t\"aux\"\t\" time\"\t\"Name\"\t\"  volume\"\n# tuned\t\"a,b\"\t\" 0.5\"\t\"k\"\t\"  8x8\"\n")
	testkit.Equal(t, "seconds", totals(t, path).By("gpu_quda_tuned_seconds", "volume", "kernel", "aux"), map[string]float64{"8x8 k a,b": 0.5})
}

func TestCutAndWrongFiles(t *testing.T) {
	for _, c := range []struct{ name, content, kept, says string }{
		{"profile_0.tsv", content(t, "profile_0.tsv")[:330], "Dslash", "line 5"},
		{"profile_0.tsv", strings.Split(content(t, "profile_0.tsv"), "# Total")[0], "cudaMemset", "it was cut"},
		{"profile_0.tsv", strings.Replace(content(t, "profile_0.tsv"), "1.5", "1,5", 1), "Dslash", `line 5: "total time" is "1,5"`},
		{"profile_0.tsv", strings.ReplaceAll(content(t, "profile_0.tsv"), "\t", ";"), "", `line 3: the columns are separated by ";"`},
		{"trace_0.tsv", strings.TrimSuffix(content(t, "trace_0.tsv"), "nel\n"), "invert", "line 6"},
		{"t.json", content(t, "trace.json")[:600], "add", "cut at offset"},
		{"t.json", strings.Replace(content(t, "trace.json"), `"dur": 3`, `"dur": -3`, 1), "memset", "the event at offset"},
		{"t.json", `{"a": 1}`, "", "no traceEvents"}, {"t", "", "", "empty"}, {"t", "hello", "", "it is not a log file"},
	} {
		got, err := asText(testkit.File(t, c.name, c.content))
		testkit.Contains(t, fmt.Sprint(err), c.says, c.name)
		testkit.Contains(t, got, c.kept)
	}
}

func TestQUDATotalsEqualTheFooter(t *testing.T) {
	m := totals(t, "testdata/profile_0.tsv", "testdata/profile_async_0.tsv", "testdata/tunecache.tsv")
	testkit.Equal(t, "seconds", m.By("gpu_quda_modeled_seconds_total", "kernel"), map[string]float64{"lib::Dslash<float>": 3, "cudaMemset": 1.5, "other": 0.5})
	testkit.Equal(t, "calls, async, tuned", []float64{m.By("gpu_quda_calls_total")[""], m.By("gpu_quda_async_modeled_seconds_total")[""], m.By("gpu_quda_tuned_seconds")[""]}, []float64{5000003000, 4, 0.001})
	for _, path := range testkit.Samples(t, "quda/*/*.tsv") {
		m := totals(t, path)
		if footer := regexp.MustCompile(`= (\S+) seconds`).FindSubmatch(testkit.Must(os.ReadFile(path))(t)); footer != nil {
			testkit.Near(t, path, m.By("gpu_quda_modeled_seconds_total")[""]+m.By("gpu_quda_async_modeled_seconds_total")[""], testkit.Must(strconv.ParseFloat(string(footer[1]), 64))(t), 1e-5)
		} else if m.By("gpu_exporter_records_total")[""] < 10 {
			t.Errorf("%s has too few rows", path)
		}
	}
}

func TestQUDASpansAreMarked(t *testing.T) {
	c := testkit.NewCollector(t)
	t.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", strings.SplitN(c.Env[0], "=", 2)[1])
	bridge := otelbridge.New(t.Context(), otelbridge.Options{SpansPerSecond: -1})
	testkit.Check(t, new(Reader).Read("testdata/trace_0.tsv", bridge))
	testkit.Check(t, bridge.Close(t.Context()))
	a := c.Named("lib::Dslash<float>")[1].GetAttributes()
	testkit.Equal(t, "attributes", []any{
		testkit.Attribute(a, "gpu.modeled").GetBoolValue(), testkit.Attribute(a, "quda.aux").GetStringValue(),
		testkit.Attribute(a, "gpu.memory.device.peak_bytes").GetIntValue(), testkit.Attribute(a, "gpu.memory.mapped.peak_bytes").GetIntValue(),
	}, []any{true, "policy_kernel", int64(8000), int64(20)})
}

func TestFollowingAResourceFolder(t *testing.T) {
	dir, metrics := t.TempDir(), exporter.New(exporter.Options{})
	follower, profile, trace := &quda.Follower{Dir: dir, Sink: metrics, Log: slog.New(slog.DiscardHandler)}, content(t, "profile_0.tsv"), content(t, "trace_0.tsv")
	nextRun := func(s string) string { return strings.Replace(s, "10:00:00", "11:00:00", 1) }
	saved := time.Now().Add(-30 * time.Second)
	for i, step := range []struct {
		name, content string
		seconds, rows float64
	}{
		{"profile_0.tsv", strings.Split(profile, "# Total")[0], 0, 0},
		{"profile_0.tsv", profile, 5, 0},
		{"profile_0.tsv", profile, 5, 0},
		{"trace_0.tsv", trace[:len(trace)-20], 5, 2},
		{"trace_0.tsv", trace, 5, 3},
		{"trace_1.tsv", trace + "1\t0\t0\t0\t0\t1\tmore\t\tx\n", 5, 4},
		{"profile_0.tsv", nextRun(profile), 10, 4},
		{"trace_0.tsv", nextRun(trace), 10, 7},
		{"profile.lock", "", 10, 7},
		{"profile_1.tsv", profile, 10, 7},
	} {
		path := filepath.Join(dir, step.name)
		testkit.Check(t, os.WriteFile(path, []byte(step.content), 0o644))
		testkit.Check(t, os.Chtimes(path, saved, saved.Add(time.Duration(i)*time.Second)))
		for range 3 {
			follower.Poll()
		}
		m := view.NewTotals(testkit.Must(metrics.Gather())(t))
		testkit.Equal(t, fmt.Sprint("step ", i), []float64{m.By("gpu_quda_modeled_seconds_total")[""], m.By("gpu_quda_traced_calls_total")[""]}, []float64{step.seconds, step.rows})
	}
	testkit.Must(os.Stat(dir + "/profile.lock"))(t)
}

func TestPyTorchSamples(t *testing.T) {
	for name, want := range map[string][2]float64{"alexnet": {79, 10692e-6}, "triton": {1, 1.76e-6}} {
		m := totals(t, testkit.Samples(t, "traces/"+name+".json.gz")[0])
		testkit.Near(t, "launches", m.By("gpu_kernel_launches_total")[""], want[0], 0)
		testkit.Near(t, "seconds", m.By("gpu_kernel_seconds_total")[""], want[1], 1e-9)
	}
}

func TestPerfettoTimeline(t *testing.T) {
	var out bytes.Buffer
	sink := dump.Perfetto(&out)
	for _, name := range []string{"basics", "meters", "gates"} {
		testkit.Check(t, new(Reader).Read(testkit.Path("testdata", "v1", name+".gpulog.gz"), sink))
	}
	testkit.Check(t, sink.Close())
	var trace struct {
		TraceEvents []struct {
			Ph, Name, Cat string
			Tid           int
			TS, Dur       float64
			Args          struct{ Name string }
		}
	}
	testkit.Check(t, json.Unmarshal(out.Bytes(), &trace))
	tracks, ends, on := map[int]string{}, map[int]float64{}, map[string]string{}
	for _, e := range trace.TraceEvents {
		if e.Name == "thread_name" {
			tracks[e.Tid] = e.Args.Name
		} else if on[e.Cat] = tracks[e.Tid]; e.Cat == "kernel" || e.Cat == "copy" {
			testkit.Equal(t, "a slice overlaps the one before", e.TS < ends[e.Tid]-0.001, false)
			ends[e.Tid] = e.TS + e.Dur
		}
	}
	testkit.Contains(t, fmt.Sprint(on), "kernel:GPU 0 stream", "region:regions", "log:logs")
}

func TestNamesAndCollisions(t *testing.T) {
	own := gpulog.NewProcess(gpulog.Facts{"SLURM_JOB_ID": "12", "SLURM_PROCID": "3", "host": "a/b"})
	testkit.Equal(t, "name", Expand("{job}-{host}-{rank}.txt", own), "12-a_b-3.txt")
	path := filepath.Join(t.TempDir(), "r.gz")
	first, second := testkit.Must(Create(path))(t), testkit.Must(Create(path))(t)
	testkit.Equal(t, "the second's", filepath.Base(second.Path), fmt.Sprintf("r.%d.gz", os.Getpid()))
	_, _ = first.Close(), second.Close()
}

// FuzzRead takes any file through every reader and sink. JSON output must stay JSON, and text one line a record.
func FuzzRead(f *testing.F) {
	for _, name := range names {
		f.Add([]byte(content(f, name)))
	}
	f.Add(testkit.Must(os.ReadFile(testkit.Path("testdata", "v1", "meters.gpulog.gz")))(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		var out bytes.Buffer
		metrics, lines, timeline := exporter.New(exporter.Options{}), dump.JSON(&out), dump.Perfetto(io.Discard)
		_ = new(Reader).Read(testkit.File(t, "trace_0.tsv", string(data)), tracegen.NewRunner(gpulog.Sinks{metrics, lines, timeline}, tracegen.Builtin()...))
		testkit.Must(metrics.Gather())(t)
		testkit.Check(t, lines.Close())
		for line := range bytes.Lines(out.Bytes()) {
			testkit.Equal(t, string(line), json.Valid(line), true)
		}
	})
}
