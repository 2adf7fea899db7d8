//go:build gpu

package gpu

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/testkit"
	"github.com/gpuexporter/gpu-exporter/internal/testkit/e2e"
	"github.com/gpuexporter/gpu-exporter/internal/tmpfs"
)

// withEachToolkit runs a check on log.cu as the current toolkit builds it, and as the oldest that is supported does.
func withEachToolkit(t *testing.T, check func(t *testing.T, program string)) {
	t.Run("current", func(t *testing.T) { check(t, built("log")) })
	t.Run("cuda12", func(t *testing.T) { check(t, builtIfCUDA12(t, "log-cuda12")) })
}

func TestVectors(t *testing.T) {
	t.Parallel()
	input, want := testkit.Vectors(t)
	cmd := testkit.Command(nil, built("log"), "vectors")
	cmd.Stdin = strings.NewReader(input)
	testkit.Equal(t, "frames", testkit.Output(t, cmd), want)
}

func TestTypes(t *testing.T) {
	t.Parallel()
	want := testkit.ReadFile(t, testkit.Path("testdata", "types.txt")) +
		"half 1.5 -2.5 (0.25, 65504)\n" +
		"vectors (1, 2, 3, 4) (-1, 2, 3) (1, 1, 1) (-5, 6)"
	withEachToolkit(t, func(t *testing.T, program string) {
		r := e2e.Run(t, nil, "--", program, "types")
		testkit.Equal(t, "messages", strings.Join(r.Messages(), "\n"), want)
	})
}

func TestDivergenceAndPartialWarps(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", built("log"), "where")
	triple := func(v [3]uint32) string { return fmt.Sprintf("(%d, %d, %d)", v[0], v[1], v[2]) }
	for _, log := range r.Logs {
		for i := range log.Len() {
			thread := log.Thread(i)
			message, _ := log.Message(i)
			testkit.Equal(t, "origin", message, triple(log.Block())+" "+triple(thread))
			testkit.Equal(t, "site", log.Site.Level == gpulog.Info, thread[0]%3 == 1)
		}
	}

	// A block has 7 by 5 by 3 threads. Two values of x log at one site, and the other five at another unless y is 2.
	const blocks = 12
	const threads = blocks * (2*5*3 + 5*4*3)
	testkit.Equal(t, "records", r.Logged(), threads)
	testkit.Equal(t, "different records", len(count(r.Messages())), threads)
}

// The exporter starts only once the kernel has logged.
func TestRecordsArriveWhileRunningAndAfterFaults(t *testing.T) {
	for name, c := range map[string]struct {
		scenario string
		killed   bool
	}{
		"wait":    {scenario: "wait"},
		"illegal": {scenario: "illegal"},
		"trap":    {scenario: "trap"},
		"killed":  {scenario: "wait", killed: true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := testkit.MemoryDir(t)
			program := startPausable(t, injected(t, dir), "log", c.scenario)
			program.Await(t, "running")
			if c.killed {
				time.Sleep(3 * time.Second) // for the kernel to get its turn on a busy GPU
				program.Stop(syscall.SIGKILL)
			}

			e := e2e.Start(t, nil, "serve", "--sidecar", "--last-scrape=0s", "--dir", dir)
			e.AwaitSum(t, "gpu_log_records_total", 256)
			e.Await(t, "log.cu")
			if c.killed {
				e.AwaitSum(t, "gpu_exporter_unclean_exits_total", 1)
				return
			}
			program.resume()
			testkit.Equal(t, "exit code", program.Stop(0), 0)
		})
	}
}

func TestGatesAndValues(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", built("log"), "gates")
	keep(t, r, "gates")
	testkit.Equal(t, "damaged", r.Lost(gpulog.Damaged, gpulog.UnknownSite), 0)
	testkit.Equal(t, "too large", r.Lost(gpulog.TooLarge), 5)

	got := count(r.Messages())
	for message, want := range map[string]int{ // from 1,000 threads
		"debug":                                  0,
		"every":                                  10,
		"first":                                  45,
		"assertion failed (i % 500 != 7): i=507": 1,
		"value 2":                                998,
		"value NaN":                              1,
		"value +Inf":                             1,
		"counter 3":                              1000,
		"gauge -1.5":                             1,
	} {
		testkit.Equal(t, message, got[message], want)
	}

	const spinNanoseconds = 200e3
	sections := 0
	for _, log := range r.Logs {
		if log.Site.Kind == gpulog.Timer && log.Args(0)[0].Float(0) >= spinNanoseconds {
			sections += log.Len()
		}
	}
	if sections < 32 || sections > 200 { // one for each of 32 warps, or for each part of one that diverged
		t.Errorf("%d timer readings", sections)
	}
}

func TestLanesThatRejoin(t *testing.T) {
	t.Parallel()
	const calls = 100000
	want := map[string]int{"gate": calls / 20, "a 1": calls, "b 2": calls, "c 3": calls}
	withEachToolkit(t, func(t *testing.T, program string) {
		r := e2e.Run(t, []string{"GPULOG_RING=64M"}, "--", program, "rejoin")
		testkit.Equal(t, "messages", count(r.Messages()), want)
	})
}

func TestContextsAndSymbols(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", built("log"), "contexts")
	testkit.Equal(t, "lines", count(r.Messages()), map[string]int{"info 0": 1, "info 1": 1, "info 2": 1})
	testkit.Equal(t, "contexts", len(r.Process.Contexts), 3)
	testkit.Equal(t, "kernels", len(r.Kernels("_Z9by_symboli")), 3)
}

func TestLevelChangesWhileRunning(t *testing.T) {
	t.Parallel()
	e := e2e.Serve(t, nil)
	program := startPausable(t, []string{"GPULOG_DIR=" + e.Dir}, "log", "level")
	program.Await(t, "waiting")

	testkit.Output(t, e2e.Command(t, nil, "control", "--dir", e.Dir, "--level", "debug"))
	time.Sleep(2 * time.Second) // for the library's thread to pass the level on to the GPU
	program.resume()
	e.Await(t, "debug 1")
	e.AwaitSum(t, "gpu_log_records_total", 3)
}

func TestWithNoExporter(t *testing.T) {
	t.Parallel()
	inDir := "GPULOG_DIR=" + testkit.MemoryDir(t)
	testkit.Equal(t, "own log", output(t, []string{inDir}, built("log"), "own"), "12 records, 3 right, 0 dropped\n")

	saved := filepath.Join(t.TempDir(), "saved")
	env := []string{inDir, "GPULOG_FILE=" + saved, "GPULOG_WHEN_FULL=wait", "GPULOG_RING=1M"}
	var written int
	scan(t, output(t, env, built("log"), "soak", "0"), &written)
	testkit.Equal(t, "saved", e2e.Read(t, saved).Logged(), written)
}

// CUDA cannot map a file on a disk. The program must hear that, and run on.
func TestFolderOnADisk(t *testing.T) {
	t.Parallel()
	if tmpfs.Holds(os.TempDir()) {
		t.Skip("the temporary folder is not on a disk")
	}
	out := output(t, []string{"GPULOG_DIR=" + t.TempDir()}, built("log"), "types")
	testkit.Contains(t, out, "is not on a tmpfs")
}

func TestHeaderUnderSanitizer(t *testing.T) {
	t.Parallel()
	for _, scenario := range [][]string{{"types"}, {"gates"}, {"soak", "0"}} {
		for _, tool := range []string{"memcheck", "synccheck"} {
			env := []string{"GPULOG_DIR=" + testkit.MemoryDir(t), "GPULOG_RING=64K"}
			args := slices.Concat([]string{"--tool", tool, "--error-exitcode=9", built("log")}, scenario)
			testkit.Contains(t, output(t, env, "compute-sanitizer", args...), "ERROR SUMMARY: 0 errors")
		}
	}
}

// spanOfOnlyLine returns the span to which the collector's one log line is linked.
func spanOfOnlyLine(t *testing.T, collector *testkit.Collector) *tracepb.Span {
	t.Helper()
	if len(collector.Logs) != 1 {
		t.Fatalf("%d lines, want 1", len(collector.Logs))
	}
	return collector.Span(collector.Logs[0].GetSpanId())
}

func TestErrorLandsOnItsLaunch(t *testing.T) {
	t.Parallel()
	collector := testkit.NewCollector(t)
	e2e.Run(t, collector.Env, "--", built("log"), "one-error")

	span := spanOfOnlyLine(t, collector)
	testkit.Equal(t, "the launch's number, as its shared bytes", intAttribute(span, "gpu.kernel.shared_bytes"), 3210)
	testkit.Contains(t, span.GetStatus().GetMessage(), "launch=3210")
}

// The replay that fails takes 1.7 ms, and all others 0.7.
func TestErrorLandsOnItsReplay(t *testing.T) {
	collector := testkit.NewCollector(t)
	r := e2e.Run(t, collector.Env, "--", built("log"), "graph")
	keep(t, r, "graph-error")

	span := spanOfOnlyLine(t, collector)
	t.Logf("anchors %+v; line %+v", r.Anchors, r.Logs[0].Origin)
	nanoseconds := span.GetEndTimeUnixNano() - span.GetStartTimeUnixNano()
	testkit.Near(t, "the span's nanoseconds", float64(nanoseconds), 1.7e6, 0.05)
}

func TestUnderNVRTCAndInAnExtension(t *testing.T) {
	t.Parallel()
	for _, framework := range []string{"with_cupy", "with_torch"} {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			r := e2e.Run(t, nil, "--", "python3", script("embedded.py"), framework)
			testkit.Equal(t, "lines", r.Messages(), []string{"x=6 and (1, 2)"})

			var seconds float64
			scan(t, r.Stdout, &seconds)
			region := r.MeterReadings("scaling")[0]
			testkit.Near(t, "the exported reading", float64(region.DeviceTime)/1e9, seconds, 1e-6)
			testkit.Equal(t, "the kernel's region", r.Kernels("scale")[0].Region, region.ID)
		})
	}
}

func TestMumax(t *testing.T) {
	t.Parallel()
	r := e2e.Run(t, nil, "--", builtIfCUDA12(t, "mumax"), built("relax.ptx"))
	testkit.Contains(t, strings.Join(r.Messages(), "\n"), "step=0 torque=0.5", "step=9 torque=0.000976562")
	testkit.Equal(t, "exits", r.Exits, []gpulog.Exit{gpulog.Clean})
	testkit.Equal(t, "the last kernel's region", r.Kernels("relax")[9].Region, 10)
}
